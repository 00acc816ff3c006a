// An embedded type is known in a CRD by its `title`, such as "Kubernetes Toleration".
const PREFIX = 'Kubernetes ';

export function titleOf(type: string): string {
  return PREFIX + type;
}

export function isEmbeddedTitle(title: unknown): title is string {
  return typeof title === 'string' && title.startsWith(PREFIX);
}
