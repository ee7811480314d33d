// What the sandbox holds, and what a write to it is about, in the words of model.ts.
import type { Call, Sandbox } from "../../../src/sandbox/index.ts";
import { DATABASE } from "../../support/cloud-control.ts";
import type { ClaimName } from "./scenario.ts";

export const REGION = "eu-west-1";
const string = { type: "string" };
const PATCHED = { From: string, Note: string };

/** Named by AWS. */
export const KEY = {
  typeName: "Test::Data::Key",
  additionalProperties: false,
  properties: { Id: string, Slot: string, ...PATCHED, Tags: DATABASE.properties.Tags },
  primaryIdentifier: ["/properties/Id"],
  readOnlyProperties: ["/properties/Id"],
  createOnlyProperties: ["/properties/Slot"],
  handlers: DATABASE.handlers,
};
export const TYPES = [KEY, { ...DATABASE, properties: { ...DATABASE.properties, ...PATCHED } }];

export interface Thing {
  slot: string;
  claim: ClaimName;
  kind: string;
  /** What AWS knows it by. */
  name: string;
  shape: string;
  output: string;
  from?: string;
  noted?: string;
}

const placed = (kind: string, slot = "") => ({ kind, slot: `${kind} ${slot}`, claim: slot.split(".")[0] as ClaimName });

function tableOf({ TableName, TableArn, KeySchema }, { slot, from, note }): Thing {
  const shape = KeySchema[0].AttributeName;
  return { ...placed("table", slot), name: TableName, shape, output: TableArn, from, noted: note };
}

function modelledOf(typeName: string, { Name, Id, Slot, Arn, Engine = "one", From, Note }): Thing {
  const place = typeName === KEY.typeName ? placed("key", Slot) : placed("database", Name);
  return { ...place, name: Name ?? Id, shape: Engine, output: Arn ?? Id, from: From, noted: Note };
}

export function thingsIn(sandbox: Sandbox): Thing[] {
  const tables = sandbox.tables().filter(({ description }) => description.TableStatus !== "DELETING");
  return [
    ...tables.map(({ description, tags }) => tableOf(description, tags)),
    ...sandbox.cloudResources().map(({ typeName, properties }) => modelledOf(typeName, properties)),
  ];
}

export const tagsIn = ({ input }: Call) => Object.fromEntries((input.Tags ?? []).map(({ Key, Value }) => [Key, Value]));

/** What a create asks for. Undefined for any other write. */
export function createdBy(call: Call): Thing | undefined {
  const { action, input } = call;
  if (action === "CreateTable") return tableOf(input, tagsIn(call));
  return action === "CreateResource" ? modelledOf(input.TypeName, JSON.parse(input.DesiredState)) : undefined;
}

export const nameIn = ({ input }: Call): string =>
  input.TableName ?? input.Identifier ?? input.ResourceArn?.split("/")[1];

/** The values that an update gives the field `from`. */
export function valuesIn(call: Call): string[] {
  const operations = JSON.parse(call.input.PatchDocument ?? "[]").filter(({ path }) => path === "/From");
  return [tagsIn(call).from, ...operations.map(({ value }) => value)].filter((value) => value !== undefined);
}

/** As the outsider. */
export function deleteFrom(sandbox: Sandbox, { kind, name }: Thing) {
  const TypeName = kind === "key" ? KEY.typeName : DATABASE.typeName;
  const [service, action, input] =
    kind === "table"
      ? ["dynamodb", "DeleteTable", { TableName: name }]
      : ["cloudcontrolapi", "DeleteResource", { TypeName, Identifier: name }];
  const authorization = `AWS4-HMAC-SHA256 Credential=outsider/20260302/${REGION}/${service}/aws4_request`;
  sandbox.receive({ headers: { authorization, "x-amz-target": action }, body: JSON.stringify(input) });
}
