// The labels and annotations by which an operator knows its children. Stored objects carry them, so none can change.
import { type KubeObject, MANAGED_BY, controllerOf } from '../kinds/resource.js';

export type Labels = Readonly<Record<string, string>>;

export class Marks {
  /** Holds the owner's uid, which fits in a label where a name may not. */
  readonly ownerLabel: string;
  /** Tells whether a child was applied from the current manifest, which may lack a field that the last had. */
  readonly hashAnnotation: string;
  /** Lists the keys of a Secret that hold generated values, each as `key` or `key=revision`. */
  readonly generatedAnnotation: string;
  /** On a child that outlives its owner. */
  readonly retainedAnnotation: string;
  /** On a pod template, a digest of the ConfigMaps and Secrets that it uses. */
  readonly configAnnotation: string;
  /** On an owner, the values that its controller remembers. */
  readonly rememberedAnnotation: string;
  /** On an owner, the Jobs that have finished. */
  readonly jobsAnnotation: string;
  /** On an owner, the objects on which it has set fields. */
  readonly patchedAnnotation: string;

  constructor(readonly operatorName: string) {
    this.ownerLabel = `${operatorName}/owner-uid`;
    this.hashAnnotation = `${operatorName}/content-hash`;
    this.generatedAnnotation = `${operatorName}/generated-keys`;
    this.retainedAnnotation = `${operatorName}/retained`;
    this.configAnnotation = `${operatorName}/config-hash`;
    this.rememberedAnnotation = `${operatorName}/remembered`;
    this.jobsAnnotation = `${operatorName}/finished-jobs`;
    this.patchedAnnotation = `${operatorName}/patched`;
  }

  /** On every child, and on what it creates. */
  labelsFor(owner: KubeObject): Labels {
    return { [MANAGED_BY]: this.operatorName, [this.ownerLabel]: owner.metadata.uid };
  }

  /** Either mark is enough, so that a child which has lost the other is repaired. */
  ownerUidOf(live: KubeObject): string | undefined {
    return controllerOf(live)?.uid ?? live.metadata.labels?.[this.ownerLabel];
  }

  /** The name of another controller that has made this object, where that or this one is secondary. */
  siblingBehind({ metadata: { labels = {} } }: KubeObject): string | undefined {
    const maker = labels[MANAGED_BY];
    const isSibling = maker !== this.operatorName && `${maker}/owner-uid` in labels;
    // Only a secondary controller has a dot in its name.
    return isSibling && `${maker}${this.operatorName}`.includes('.') ? maker : undefined;
  }

  /** The uid in the labels of an object that this operator made, for whichever owner. */
  madeFor({ metadata: { labels } }: KubeObject): string | undefined {
    return labels?.[MANAGED_BY] === this.operatorName ? labels[this.ownerLabel] : undefined;
  }
}
