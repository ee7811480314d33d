// Crossplane's RunFunction protocol: the fields that evenkeel uses. v1 and v1beta1 have the same messages.

import protobuf from "protobufjs";
import type { JsonObject } from "../../model/json.ts";
import { decodeStruct, type Entries, encodeStruct, fromEntries, toEntries } from "../../protobuf/struct.ts";
import type { FunctionReply, FunctionRequest, ResourceMessage, ResourceSelector, State } from "./messages.ts";

/** A map, as it is on the wire. */
const entry = (type: string): string => `message ${type}Entry { string key = 1; ${type} value = 2; }`;

const { root } = protobuf.parse(`
syntax = "proto3";
${["string", "bytes", "Resource", "Resources", "Credentials", "Schema", "Selector"].map(entry).join("\n")}
message Resource { optional bytes resource = 1; int32 ready = 3; }
message Resources { repeated Resource items = 1; }
message State { Resource composite = 1; repeated ResourceEntry resources = 2; }
message Credentials { message Data { repeated bytesEntry data = 1; } Data credential_data = 1; }
message Schema { optional bytes openapi = 1; }
message Request {
  message Meta { string tag = 1; repeated int32 capabilities = 2; }
  Meta meta = 1; State observed = 2; State desired = 3; optional bytes input = 4; optional bytes context = 5;
  repeated ResourcesEntry extra_resources = 6; repeated CredentialsEntry credentials = 7;
  repeated ResourcesEntry required_resources = 8; repeated SchemaEntry required_schemas = 9;
}

message Selector {
  message Labels { repeated stringEntry labels = 1; }
  string api_version = 1; string kind = 2; optional string name = 3; Labels match_labels = 4; string namespace = 5;
}
message Requirements {
  repeated SelectorEntry extra_resources = 1; repeated SelectorEntry resources = 2; repeated SelectorEntry schemas = 3;
}
message Result { int32 severity = 1; string message = 2; }
message Condition { string type = 1; int32 status = 2; string reason = 3; string message = 4; }
message Reply {
  State desired = 2; repeated Result results = 3; bytes context = 4; Requirements requirements = 5;
  repeated Condition conditions = 6;
}
`);
const [REQUEST, REPLY] = [root.lookupType("Request"), root.lookupType("Reply")];

/** That capabilities are listed at all; then required resources, credentials, conditions and required schemas. */
const CAPABILITIES = [1, 2, 3, 4, 5];
const READY = [undefined, true, false];
const SEVERITIES = ["warning", "fatal", "warning", "normal"] as const;
const STATUSES = ["Unknown", "Unknown", "True", "False"];

interface WireResource {
  readonly resource?: Uint8Array;
  readonly ready?: number;
}

interface WireState {
  readonly composite?: WireResource;
  readonly resources?: Entries<WireResource>;
}

interface WireSelector extends Partial<Omit<ResourceSelector, "matchLabels">> {
  readonly matchLabels?: { readonly labels?: Entries<string> };
}

interface WireReply {
  readonly desired?: WireState;
  readonly results?: readonly { readonly severity?: number; readonly message?: string }[];
  readonly context?: Uint8Array;
  readonly requirements?: Partial<Record<"extraResources" | "resources" | "schemas", Entries<WireSelector>>>;
  readonly conditions?: readonly (Partial<Record<"type" | "reason" | "message", string>> & { status?: number })[];
}

function encodeResource({ resource, ready }: ResourceMessage): WireResource {
  return { resource: encodeStruct(resource), ready: READY.indexOf(ready) };
}

function encodeState({ composite, resources }: State): WireState {
  return { composite: encodeResource(composite), resources: toEntries(resources, encodeResource) };
}

export function encodeRequest(request: FunctionRequest, tag: string): Buffer {
  const list = (items: readonly JsonObject[]): object => ({
    items: items.map((resource) => encodeResource({ resource })),
  });
  const message = {
    meta: { tag, capabilities: CAPABILITIES },
    observed: encodeState(request.observed),
    desired: encodeState(request.desired),
    input: request.input && encodeStruct(request.input),
    context: encodeStruct(request.context),
    extraResources: toEntries(request.extraResources, list),
    requiredResources: toEntries(request.requiredResources, list),
    requiredSchemas: toEntries(request.requiredSchemas, (schema) => (schema ? { openapi: encodeStruct(schema) } : {})),
    credentials: toEntries(request.credentials, (data) => ({
      credentialData: { data: toEntries(data, (value) => Buffer.from(value, "base64")) },
    })),
  };
  return Buffer.from(REQUEST.encode(message).finish());
}

function decodeResource({ resource, ready = 0 }: WireResource = {}): ResourceMessage {
  return { resource: decodeStruct(resource), ready: READY[ready] };
}

function decodeSelector(selector: WireSelector = {}): ResourceSelector {
  const { apiVersion = "", kind = "", name, namespace, matchLabels } = selector;
  const labels = matchLabels && fromEntries(matchLabels.labels, (value = "") => value);
  return { apiVersion, kind, name, namespace: namespace || undefined, matchLabels: labels };
}

export function decodeReply(bytes: Buffer): FunctionReply {
  const reply: WireReply = REPLY.toObject(REPLY.decode(bytes));
  const { desired = {}, results = [], conditions = [], requirements = {} } = reply;
  return {
    desired: {
      composite: decodeResource(desired.composite),
      resources: fromEntries(desired.resources, decodeResource),
    },
    context: decodeStruct(reply.context),
    results: results.map(({ severity = 0, message = "" }) => ({
      severity: SEVERITIES[severity] ?? "warning",
      message,
    })),
    conditions: conditions.map(({ type = "", status = 0, reason = "", message }) => ({
      type,
      status: STATUSES[status] ?? "Unknown",
      reason,
      ...(message && { message }),
    })),
    requirements: {
      extraResources: fromEntries(requirements.extraResources, decodeSelector),
      resources: fromEntries(requirements.resources, decodeSelector),
      schemas: fromEntries(requirements.schemas, decodeSelector),
    },
  };
}
