declare const VALUE: unique symbol;

/** A value that another resource will have, with nothing known of its parts. */
export interface Reference<T> {
  /** For the compiler alone. */
  readonly [VALUE]: T;
}

/** An output has the shape of the field that it echoes, less the outputs that the field would take. */
type Part<T> = JsonInput extends T ? UntypedOutput : Output<Exclude<T, Reference<unknown> | null | undefined>>;

/** The first few are named, so that `noUncheckedIndexedAccess` does not take them for missing. */
type Items<Item> = { readonly [Index in 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9]: Part<Item> } & {
  readonly [index: number]: Part<Item>;
};

type Parts<T> = 0 extends 1 & T
  ? unknown
  : [T] extends [readonly (infer Item)[]]
    ? Items<Item>
    : [T] extends [object]
      ? { readonly [Key in keyof T]-?: Part<T[Key]> }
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
