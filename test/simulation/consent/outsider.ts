// Someone else in the same account. AWS may refuse what they try, and then nothing has happened.
import { MINUTE } from "../../../src/model/clock.ts";
import { foreignIndex } from "../../support/manifests.ts";
import { outsiderCalls } from "../small/outsider.ts";
import { HOME } from "../stack/declared.ts";
import type { FaultyRig } from "../stack/faulty-rig.ts";
import type { Act } from "./scenario.ts";

/** Long enough for a deletion or a create to end. */
type Wait = () => void;

function onTable({ sandbox }: FaultyRig, { slot: TableName, act }: Act, wait: Wait): boolean {
  const call = (action: string, input: object) => outsiderCalls(sandbox, "dynamodb", action, { TableName, ...input });
  const found = sandbox.table(HOME, TableName);
  if (!found) return false;
  const ProvisionedThroughput = { ReadCapacityUnits: 1, WriteCapacityUnits: 1 };
  if (act === "strip") return call("UpdateTable", { GlobalSecondaryIndexUpdates: [{ Delete: { IndexName: "by-x" } }] });
  if (act === "add index") return call("UpdateTable", { ...foreignIndex("x", { ProvisionedThroughput }), TableName });
  if (!call("DeleteTable", {})) return false;
  if (act === "delete") return true;
  wait();
  const { AttributeDefinitions, KeySchema, StreamSpecification, GlobalSecondaryIndexes } = found.description;
  const indexes = GlobalSecondaryIndexes?.map(({ IndexName, KeySchema, Projection }) => ({
    ...{ IndexName, KeySchema, Projection, ProvisionedThroughput },
  }));
  const Tags = act === "restore" ? Object.entries(found.tags).map(([Key, Value]) => ({ Key, Value })) : [];
  const shape = { AttributeDefinitions, KeySchema, StreamSpecification, GlobalSecondaryIndexes: indexes };
  return call("CreateTable", { ...shape, ProvisionedThroughput, Tags: Tags.length > 0 ? Tags : undefined });
}

function onModelled({ sandbox }: FaultyRig, { slot, act }: Act, wait: Wait): boolean {
  const found = sandbox.cloudResources().find(({ typeName }) => typeName.toLowerCase().endsWith(slot));
  if (!found || (act !== "delete" && act !== "recreate")) return false;
  const { typeName: TypeName, identifier: Identifier, properties } = found;
  const call = (action: string, input: object) =>
    outsiderCalls(sandbox, "cloudcontrolapi", action, { TypeName, ...input });
  if (!call("DeleteResource", { Identifier })) return false;
  // Nothing would lead evenkeel to a link with another id.
  if (act === "delete" || slot === "link") return true;
  wait();
  const { Name, Engine, QueueName, FifoQueue } = properties;
  return call("CreateResource", { DesiredState: JSON.stringify({ Name, Engine, QueueName, FifoQueue }) });
}

/** During a run, there is no time to make a resource again. It gives whether AWS accepted the act. */
export function meddle(rig: FaultyRig, given: Act, isDuringRun: boolean): boolean {
  const act: Act = isDuringRun && /^re/.test(given.act) ? { ...given, act: "delete" } : given;
  const wait = () => rig.clock.advance(isDuringRun ? 0 : 5 * MINUTE);
  const isDone = (act.slot === "orders" || act.slot === "ledger" ? onTable : onModelled)(rig, act, wait);
  wait();
  return isDone;
}
