/** Where Flux and Argo CD find what `cdk8s synth` has written. */
export interface Repository {
  /** Argo CD clones this. */
  readonly url: string;

  /**
   * The branch or tag that Argo CD follows.
   *
   * @default 'main'
   */
  readonly revision?: string;

  /**
   * The GitRepository that Flux reads.
   *
   * @default 'flux-system', which `flux bootstrap` creates
   */
  readonly fluxSource?: string;

  /**
   * The output folder, from the repository's root.
   *
   * @default 'dist'
   */
  readonly path?: string;
}
