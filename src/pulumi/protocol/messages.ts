// Pulumi's provider protocol: the calls that evenkeel serves or makes, and the fields that it uses.
// Each Struct is declared as bytes, which properties.ts reads and writes.

import protobuf from "protobufjs";

const { root } = protobuf.parse(`
syntax = "proto3";
message Empty {}
message Failure { string property = 1; string reason = 2; }

message GetPluginInfoReply { string version = 1; }
message AttachRequest { string address = 1; }
message GetSchemaRequest { int32 version = 1; }
message GetSchemaReply { string schema = 1; }
message ConfigureRequest { optional bytes args = 2; }
message ConfigureReply { bool accept_secrets = 1; bool supports_preview = 2; bool supports_autonaming = 5; }
message InvokeRequest { string token = 1; optional bytes args = 2; }
message InvokeReply { optional bytes result = 1; repeated Failure failures = 2; }

message CheckRequest {
  message Naming { string name = 1; int32 mode = 2; }
  string urn = 1; optional bytes olds = 2; optional bytes news = 3; Naming naming = 8;
}
message CheckReply { optional bytes inputs = 1; repeated Failure failures = 2; }
message DiffRequest {
  string id = 1; string urn = 2; optional bytes olds = 3; optional bytes news = 4; repeated string ignore_changes = 5;
  optional bytes old_inputs = 6;
}
message DiffReply {
  message Change { int32 kind = 1; bool input_diff = 2; }
  message Entry { string key = 1; Change value = 2; }
  repeated string replaces = 1; bool delete_before_replace = 3; int32 changes = 4; repeated string diffs = 5;
  repeated Entry detailed_diff = 6; bool has_detailed_diff = 7;
}
message CreateRequest { string urn = 1; optional bytes news = 2; double timeout = 3; bool preview = 4; }
message CreateReply { string id = 1; optional bytes outputs = 2; }
message ReadRequest { string id = 1; string urn = 2; optional bytes olds = 3; optional bytes old_inputs = 4; }
message ReadReply { string id = 1; optional bytes outputs = 2; optional bytes inputs = 3; }
message UpdateRequest {
  string id = 1; string urn = 2; optional bytes olds = 3; optional bytes news = 4; double timeout = 5;
  repeated string ignore_changes = 6; bool preview = 7; optional bytes old_inputs = 8;
}
message UpdateReply { optional bytes outputs = 1; }
message DeleteRequest {
  string id = 1; string urn = 2; optional bytes olds = 3; double timeout = 4; optional bytes old_inputs = 5;
}

message InitFailed { string id = 1; optional bytes outputs = 2; repeated string reasons = 3; optional bytes inputs = 4; }
message Status { message Any { string url = 1; bytes value = 2; } int32 code = 1; string message = 2; repeated Any details = 3; }

message LogRequest { int32 severity = 1; string message = 2; string urn = 3; bool ephemeral = 5; }
`);

/** Each call's request and reply. gRPC answers any other call with UNIMPLEMENTED, which is what Pulumi expects. */
export const METHODS = {
  GetPluginInfo: ["Empty", "GetPluginInfoReply"],
  Attach: ["AttachRequest", "Empty"],
  GetSchema: ["GetSchemaRequest", "GetSchemaReply"],
  CheckConfig: ["CheckRequest", "CheckReply"],
  DiffConfig: ["DiffRequest", "DiffReply"],
  Configure: ["ConfigureRequest", "ConfigureReply"],
  Invoke: ["InvokeRequest", "InvokeReply"],
  Check: ["CheckRequest", "CheckReply"],
  Diff: ["DiffRequest", "DiffReply"],
  Create: ["CreateRequest", "CreateReply"],
  Read: ["ReadRequest", "ReadReply"],
  Update: ["UpdateRequest", "UpdateReply"],
  Delete: ["DeleteRequest", "Empty"],
  Cancel: ["Empty", "Empty"],
} as const;

export type Method = keyof typeof METHODS;

/** The members of all the requests. Each method sets its own. */
export interface Request {
  readonly address?: string;
  readonly version?: number;
  readonly token?: string;
  readonly urn?: string;
  readonly id?: string;
  readonly args?: Uint8Array;
  readonly olds?: Uint8Array;
  readonly oldInputs?: Uint8Array;
  readonly news?: Uint8Array;
  readonly naming?: { readonly name?: string; readonly mode?: number };
  readonly ignoreChanges?: readonly string[];
  /** In seconds. */
  readonly timeout?: number;
  readonly preview?: boolean;
}

export function encode(message: string, fields: object): Buffer {
  return Buffer.from(root.lookupType(message).encode(fields).finish());
}

export function decode(message: string, bytes: Uint8Array): Request {
  const type = root.lookupType(message);
  return type.toObject(type.decode(bytes));
}
