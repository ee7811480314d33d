// The tables that the rules are made from. The scripts in scripts/provider write the generated ones.

import type { JsonObject } from "../../../model/json.ts";
import type { TypeRules } from "./rules.ts";
import type { Template } from "./templates.ts";

export type UpstreamFunction = "externalName" | "diff" | "injector" | "connection";

/** How Crossplane names a type. With none of these, its external name is its id. */
export interface NamingFacts {
  readonly nameArgument?: string;
  readonly id?: string;
  /** From the state. */
  readonly externalName?: string;
  /** The attribute that it is read by, if that is not `id`. */
  readonly attribute?: string;
  /** The parts of its configuration that are Go functions, and so are not in this table. */
  readonly functions?: readonly UpstreamFunction[];
}

/** What the provider did when it was asked to create one. An id with `<Member>` or `?` does not follow from the arguments. */
export interface CreateFacts {
  readonly action?: string;
  /** With only the required arguments. */
  readonly id?: string;
  /** With the optional ones too, if they change it. */
  readonly fullId?: string;
  /** The arguments that its read sends. */
  readonly readBy?: readonly string[];
  /** Of the arguments in those. */
  readonly defaults?: JsonObject;
}

/** Model-written. It takes precedence over the generated facts. */
export interface IrregularRules extends Partial<TypeRules> {
  /** Null if a read cannot find it from its arguments, whatever the generated facts suggest. */
  readonly id?: Template | null;
  /** By default, the arguments of its id and of its read. With a key, and no id or lookup, it is read by its arguments. */
  readonly key?: Template;
  readonly externalName?: Template;
  readonly attribute?: string;
  /** A value of an argument that means the same as none. */
  readonly defaults?: JsonObject;
}

export type IrregularTypes = Readonly<Record<string, IrregularRules>>;

/** For a long list of types, written without `aws_`. */
export function typesIn(text: string): string[] {
  return text
    .trim()
    .split(/\s+/)
    .map((name) => `aws_${name}`);
}
