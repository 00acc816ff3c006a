// The notation of the generated table of Kubernetes' types.

/** The name of a scalar or of a type in the table, the choices of an enum, a list or a map. */
export type FieldType = string | string[] | { readonly list: FieldType } | { readonly map: FieldType };

/** The fields of each type. The name of a required field ends in `!`. */
export type TypeTable = Readonly<Record<string, Readonly<Record<string, FieldType>>>>;
