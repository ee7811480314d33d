import { validationError } from "../errors.ts";
import { integer, isRecord, list, oneOf, struct, text } from "../shape.ts";
import { PAGE_SIZE } from "./limits.ts";
import { type Model, operation, status } from "./state.ts";

export const TYPE_NAME = "[A-Za-z0-9]{2,64}::[A-Za-z0-9]{2,64}::[A-Za-z0-9]{2,64}";

const TypeName = text({ min: 10, max: 196, pattern: TYPE_NAME });
const Identifier = text({ min: 1, max: 1024 });
const token = text({ min: 1, max: 128, pattern: "[-A-Za-z0-9+/=]+" });
const document = text({ min: 1, max: 262_144 });
const paging = { NextToken: text({ min: 1 }), MaxResults: integer({ min: 1, max: PAGE_SIZE.max }) };
const mutation = {
  ClientToken: token,
  RoleArn: text({ min: 20, max: 2048 }),
  TypeVersionId: text({ min: 1, max: 128 }),
};

export const createInput = struct({ TypeName, DesiredState: document }, mutation);
export const updateInput = struct({ TypeName, Identifier, PatchDocument: document }, mutation);
export const deleteInput = struct({ TypeName, Identifier }, mutation);
export const getInput = struct({ TypeName, Identifier });
export const listInput = struct({ TypeName }, { ResourceModel: document, ...paging });
export const requestInput = struct({ RequestToken: token });
export const listRequestsInput = struct(
  {},
  {
    ResourceRequestStatusFilter: struct({}, { Operations: list(operation), OperationStatuses: list(status) }),
    ...paging,
  },
);
export const describeTypeInput = struct({}, { Type: oneOf("RESOURCE", "MODULE", "HOOK"), TypeName, Arn: text() });

/** Undefined for what is not JSON. */
export function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

export function parseModel(json: string, member: string): Model {
  const model = parseJson(json);
  if (!isRecord(model)) throw validationError(`Model validation failed (#: ${member} is not a JSON object)`);
  return model;
}
