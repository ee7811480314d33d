declare const VALUE: unique symbol;

/** A value that another resource will have, with nothing known of its parts. */
export interface Reference<T> {
  /** For the compiler alone. */
  readonly [VALUE]: T;
}

type Parts<T> = 0 extends 1 & T
  ? unknown
  : [T] extends [readonly (infer Item)[]]
    ? { readonly [index: number]: Output<Item> }
    : [T] extends [object]
      ? { readonly [Key in keyof T & string]-?: Output<NonNullable<T[Key]>> }
      : unknown;

/**
 * A value that a resource will have. Give it to another resource whole or in a template string, which also makes that
 * one wait for it. It has no value while the program runs, so it cannot be compared, measured or taken apart as text.
 */
export type Output<T> = Reference<T> & Parts<T>;

/** A value, or an output that will have one. */
export type Input<T> = T | Reference<T>;

/** An output whose shape only its source knows, such as one of a Workspace. It fits any field. */
export interface UntypedOutput extends Reference<never> {
  readonly [key: string]: UntypedOutput;
}

/** Any JSON, in which any part may be an output. */
export type JsonInput =
  | string
  | number
  | boolean
  | null
  | Reference<unknown>
  | readonly JsonInput[]
  | { readonly [key: string]: JsonInput | undefined };
