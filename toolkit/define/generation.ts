// Values that are made once and kept in a child Secret, such as a password or a key pair.

type Made<Key extends string> = Readonly<Record<Key, string | Uint8Array>>;

/** Says how to make values that belong together. */
export interface Generation<Key extends string> {
  /** Their keys in the Secret. */
  readonly keys: readonly Key[];
  /** Makes a value for each key. It is called only when new ones are needed, and cannot use `ctx`. */
  readonly generate: () => Made<Key> | Promise<Made<Key>>;
  /**
   * Any change of it replaces the values with new ones. The first revision that the values get replaces nothing.
   *
   * @default - they never change
   */
  readonly revision?: string | number;
  /**
   * Takes an existing Secret of that name, with the values that it has, unless it has another owner.
   *
   * @default false
   */
  readonly adopt?: boolean;
  /**
   * Creates the Secret as a child that outlives its owner. If `apply` lists it too, the option there decides.
   *
   * @default false
   */
  readonly retain?: boolean;
}

/** Values that are stored. */
export interface Generated<Key extends string> {
  /** The values to use. */
  readonly current: Readonly<Record<Key, Buffer>>;
  /** The values that a new revision has replaced. They are here until a pass ends with its object ready. */
  readonly previous?: Readonly<Record<Key, Buffer>>;
}
