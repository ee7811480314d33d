// Version 5 of Terraform's plugin protocol: the calls that evenkeel makes, and the fields that it uses.

import protobuf from "protobufjs";
import type { SchemaMessage } from "./schema.ts";

const MESSAGES = `
syntax = "proto3";
message Value { bytes msgpack = 1; }
message Path {
  message Step { optional string attribute_name = 1; optional string key = 2; optional int64 index = 3; }
  repeated Step steps = 1;
}
message Diagnostic { int32 severity = 1; string summary = 2; string detail = 3; Path attribute = 4; }
message Capabilities { bool write_only_attributes_allowed = 2; }

message Attribute {
  string name = 1; bytes type = 2; bool required = 4; bool optional = 5; bool computed = 6; bool sensitive = 7;
  bool write_only = 10;
}
message NestedBlock { string type_name = 1; Block block = 2; int32 nesting = 3; int64 min_items = 4; int64 max_items = 5; }
message Block { repeated Attribute attributes = 2; repeated NestedBlock block_types = 3; }
message Schema { int64 version = 1; Block block = 2; }

message GetSchemaRequest {}
message GetSchemaReply {
  Schema provider = 1; map<string, Schema> resource_schemas = 2; repeated Diagnostic diagnostics = 4;
  Schema provider_meta = 5;
}
message ConfigureRequest { string terraform_version = 1; Value config = 2; Capabilities capabilities = 3; }
message ConfigureReply { repeated Diagnostic diagnostics = 1; }
message ValidateResourceTypeConfigRequest { string type_name = 1; Value config = 2; Capabilities capabilities = 3; }
message ValidateResourceTypeConfigReply { repeated Diagnostic diagnostics = 1; }
message UpgradeResourceStateRequest {
  message RawState { bytes json = 1; }
  string type_name = 1; int64 version = 2; RawState raw_state = 3;
}
message UpgradeResourceStateReply { Value state = 1; repeated Diagnostic diagnostics = 2; }
message ReadResourceRequest {
  string type_name = 1; Value prior = 2; bytes private = 3; Value provider_meta = 4; Capabilities capabilities = 5;
}
message ReadResourceReply { Value state = 1; repeated Diagnostic diagnostics = 2; bytes private = 3; bytes identity = 5; }
message PlanResourceChangeRequest {
  string type_name = 1; Value prior = 2; Value proposed = 3; Value config = 4; bytes private = 5;
  Value provider_meta = 6; Capabilities capabilities = 7; bytes identity = 8;
}
message PlanResourceChangeReply {
  Value state = 1; repeated Path requires_replace = 2; bytes private = 3; repeated Diagnostic diagnostics = 4;
  bytes identity = 7;
}
message ApplyResourceChangeRequest {
  string type_name = 1; Value prior = 2; Value planned = 3; Value config = 4; bytes private = 5;
  Value provider_meta = 6; bytes identity = 7;
}
message ApplyResourceChangeReply { Value state = 1; bytes private = 2; repeated Diagnostic diagnostics = 3; bytes identity = 5; }
`;

export type Method =
  | "GetSchema"
  | "Configure"
  | "ValidateResourceTypeConfig"
  | "UpgradeResourceState"
  | "ReadResource"
  | "PlanResourceChange"
  | "ApplyResourceChange";

export interface PathMessage {
  readonly steps?: readonly { readonly attributeName?: string; readonly key?: string; readonly index?: number }[];
}

/** The members of all the replies. Each method sets its own. */
export interface Reply {
  readonly diagnostics?: readonly {
    readonly severity?: number;
    readonly summary?: string;
    readonly detail?: string;
    readonly attribute?: PathMessage;
  }[];
  readonly provider?: SchemaMessage;
  readonly providerMeta?: SchemaMessage;
  readonly resourceSchemas?: Readonly<Record<string, SchemaMessage>>;
  readonly state?: { readonly msgpack?: Uint8Array };
  readonly private?: Uint8Array;
  /** A whole message, which is only ever handed back. */
  readonly identity?: Uint8Array;
  readonly requiresReplace?: readonly PathMessage[];
}

export const ERROR_SEVERITY = 1;

const { root } = protobuf.parse(MESSAGES);

export function encodeRequest(method: Method, request: object): Buffer {
  return Buffer.from(root.lookupType(`${method}Request`).encode(request).finish());
}

export function decodeReply(method: Method, bytes: Buffer): Reply {
  const type = root.lookupType(`${method}Reply`);
  return type.toObject(type.decode(bytes), { longs: Number });
}
