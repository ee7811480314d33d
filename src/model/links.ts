import type { Address } from "./address.ts";
import type { SideEffect } from "./side-effect.ts";

/**
 * How a resource relates to others without naming their manifests. Keys are the kinds' own, such as
 * `table/eu-west-1/orders`, and mean the same within one account.
 */
export interface Links {
  readonly provides: readonly string[];
  /** The lists of other resources that it adds a member to. It is a neighbour under these keys too, and they imply no order. */
  readonly addsTo?: readonly string[];
  /** What it belongs to. It is made after that, and is removed with it. */
  readonly partOf?: readonly string[];
  /** What it is made after, and removed before, where that is declared at all. */
  readonly after?: readonly string[];
  /** The same, unless that would close a cycle. */
  readonly preferablyAfter?: readonly string[];
  /** Its fields that could be resources of their own, each with the key that such a resource would provide. */
  readonly embeds?: Readonly<Record<string, string>>;
  /** The field of another resource that could declare it instead. */
  readonly embeddedAs?: { readonly key: string; readonly field: string };
}

/** Another resource of the same stack. */
export interface Neighbour {
  readonly address: Address;
  /**
   * `removing` means that this run deletes it; `replacing`, that its manifest now names something else; `kept`, that it
   * stays in AWS though no manifest declares it.
   */
  readonly disposition: "managed" | "observed" | "removing" | "replacing" | "kept";
  /** Whether this run would create it, were it missing. */
  readonly assured?: boolean;
  /** Whether this run may change it. */
  readonly updatable?: boolean;
  readonly spec: unknown;
  /** From its record. */
  readonly externalName?: string;
  /** From its record, if that holds something. It is given only while a resource is observed. */
  readonly held?: {
    readonly since: number;
    readonly lastWriteAt?: number;
    readonly sideEffects: readonly SideEffect[];
  };
}

/** Finds the neighbours that provide a key. */
export type Neighbours = (key: string) => readonly Neighbour[];

/** A condition of a step that the live state does not meet yet. With no neighbour to meet it, it is a problem. */
export interface Need {
  /** Any neighbour that provides one of these will meet it, or with `gone`, will by being removed. */
  readonly keys: readonly string[];
  readonly gone?: boolean;
  /** True if the step would be accepted and do nothing, so it is not tried even when those neighbours have settled. */
  readonly strict?: boolean;
  readonly cause: string;
  readonly remedy: string;
}
