// Crossplane's RunFunction messages, as plain JSON.

import type { JsonObject } from "../../model/json.ts";

export type ByName<Item> = Readonly<Record<string, Item>>;

export interface ResourceMessage {
  readonly resource: JsonObject;
  readonly ready?: boolean;
}

export interface State {
  readonly composite: ResourceMessage;
  readonly resources: ByName<ResourceMessage>;
}

export interface KindSelector {
  readonly apiVersion: string;
  readonly kind: string;
}

/** With neither a name nor labels, it selects every object of the kind. */
export interface ResourceSelector extends KindSelector {
  readonly namespace?: string;
  readonly name?: string;
  readonly matchLabels?: ByName<string>;
}

export interface Requirements {
  /** The name that Crossplane 1 has for `resources`. */
  readonly extraResources: ByName<ResourceSelector>;
  readonly resources: ByName<ResourceSelector>;
  readonly schemas: ByName<KindSelector>;
}

export interface FunctionRequest {
  readonly observed: State;
  readonly desired: State;
  readonly input?: JsonObject;
  readonly context: JsonObject;
  /** The values are in base64, as in a Secret. */
  readonly credentials: ByName<ByName<string>>;
  readonly extraResources: ByName<readonly JsonObject[]>;
  readonly requiredResources: ByName<readonly JsonObject[]>;
  /** Null for a kind whose schema is not at hand. */
  readonly requiredSchemas: ByName<JsonObject | null>;
}

export interface FunctionReply {
  readonly desired: State;
  readonly context: JsonObject;
  readonly results: readonly { readonly severity: "fatal" | "warning" | "normal"; readonly message: string }[];
  /** As in `status.conditions`. */
  readonly conditions: readonly JsonObject[];
  readonly requirements: Requirements;
}

/** A failure completes the sentence "The function ...". */
export type Answer = { readonly reply: FunctionReply } | { readonly failure: string; readonly isUnreachable?: boolean };

export function mapByName<From, To>(items: ByName<From>, convert: (item: From, name: string) => To): ByName<To> {
  return Object.fromEntries(Object.entries(items).map(([name, item]) => [name, convert(item, name)]));
}
