// Someone else in the same account, and the autoscaler. AWS may refuse what they try, and then nothing has happened.
import type { Sandbox } from "../../../src/sandbox/index.ts";
import { DATABASE } from "../../support/cloud-control.ts";
import { foreignIndex, foreignTable } from "../../support/manifests.ts";
import { denying } from "../../support/organizations.ts";
import { HOME, SERVICE_SCALING } from "./declared.ts";
import type { Facts } from "./facts.ts";
import { type Act, isTable, type Slot } from "./scenario.ts";
import { QUEUE, SERVICE, SERVICE_TARGET } from "./types.ts";

const OUTSIDER = "outsider";
export const THEIR_REGION = "ap-south-1";
export const THEIR_INDEX = "z";

/** Each returns the fact that is now the outsider's own, if there is one. */
type Acts = Partial<Record<Act["act"], () => string | false | undefined>>;

const THEIR_TAG = [{ Key: "audit", Value: "theirs" }];

function clientOf(sandbox: Sandbox, service: string, region = HOME) {
  const authorization = `AWS4-HMAC-SHA256 Credential=${OUTSIDER}/20260302/${region}/${service}/aws4_request`;
  return (action: string, input: object) =>
    sandbox.receive({ headers: { authorization, "x-amz-target": action }, body: JSON.stringify(input) })?.statusCode ===
    200;
}

function tableActs(sandbox: Sandbox, TableName: Slot, facts: Facts): Acts {
  const [call, scaling] = [clientOf(sandbox, "dynamodb"), clientOf(sandbox, "application-autoscaling")];
  const ResourceArn = sandbox.table(HOME, TableName)?.description.TableArn;
  const provisioned = facts.get(`${TableName} billing`) === "PROVISIONED";
  const ProvisionedThroughput = provisioned ? { ReadCapacityUnits: 4, WriteCapacityUnits: 4 } : undefined;
  const [ResourceId, dimension] = [`table/${TableName}`, (unit: string) => `dynamodb:table:${unit}CapacityUnits`];
  const target = `${TableName} scaling ${HOME} table Read`;
  const range = {
    ServiceNamespace: "dynamodb",
    ResourceId,
    ScalableDimension: dimension("Read"),
    MinCapacity: 1,
    MaxCapacity: 99,
  };
  return {
    tag: () => call("TagResource", { ResourceArn, Tags: THEIR_TAG }) && `${TableName} tag audit`,
    add: () =>
      call("UpdateTable", { ...foreignIndex(THEIR_INDEX, { ProvisionedThroughput }), TableName }) &&
      `${TableName} index ${THEIR_INDEX}`,
    drift: () => void call("UpdateTable", { TableName, ProvisionedThroughput }),
    strip: () => {
      call("UntagResource", { ResourceArn, TagKeys: ["a"] });
      call("UpdateTable", { TableName, GlobalSecondaryIndexUpdates: [{ Delete: { IndexName: "by-x" } }] });
    },
    delete: () => void call("DeleteTable", { TableName }),
    squat: () => call("CreateTable", foreignTable({ TableName })) && `${TableName} id`,
    replicate: () =>
      !provisioned &&
      call("UpdateTable", { TableName, ReplicaUpdates: [{ Create: { RegionName: THEIR_REGION } }] }) &&
      `${TableName} copy ${THEIR_REGION}`,
    register: () => !facts.has(target) && scaling("RegisterScalableTarget", range) && target,
    autoscale: () => {
      for (const unit of ["Read", "Write"])
        sandbox.scale(HOME, ResourceId, dimension(unit), Number(facts.get(`${TableName} ${unit}`) ?? 0) + 7);
    },
  };
}

function editorOf(sandbox: Sandbox, typeName: string) {
  const name = sandbox.cloudResources(typeName)[0]?.identifier;
  const edit = (change: (properties) => unknown) => {
    // Cloud Control takes one request at a time.
    const isBusy = sandbox
      .cloudRequests()
      .some(({ identifier, status }) => identifier === name && /PENDING|IN_PROGRESS/.test(status));
    if (name === undefined || isBusy) return false;
    sandbox.editCloudResource(typeName, name, change);
    return true;
  };
  return { name, edit };
}

function queueActs(sandbox: Sandbox): Acts {
  return {
    drift: () => void editorOf(sandbox, QUEUE.typeName).edit((queue) => Object.assign(queue, { DelaySeconds: 9 })),
  };
}

function serviceActs(sandbox: Sandbox, facts: Facts): Acts {
  const { ResourceId, ScalableDimension } = SERVICE_TARGET;
  const range = { ...SERVICE_TARGET, MinCapacity: 1, MaxCapacity: 99 };
  const autoscale = () =>
    void sandbox.scale(HOME, ResourceId, ScalableDimension, Number(facts.get("service count") ?? 0) + 7);
  return {
    drift: () =>
      void editorOf(sandbox, SERVICE.typeName).edit((service) => Object.assign(service, { DesiredCount: 4 })),
    register: () =>
      facts.has("service") &&
      !facts.has(SERVICE_SCALING) &&
      clientOf(sandbox, "application-autoscaling")("RegisterScalableTarget", range) &&
      SERVICE_SCALING,
    autoscale,
  };
}

function databaseActs(sandbox: Sandbox): Acts {
  const { name, edit } = editorOf(sandbox, DATABASE.typeName);
  const without = (tags = [], key: string) => tags.filter(({ Key }) => Key !== key);
  return {
    tag: () =>
      edit((db) => Object.assign(db, { Tags: [...without(db.Tags, "audit"), ...THEIR_TAG] })) &&
      `database ${name} tag audit`,
    add: () => edit((db) => Object.assign(db, { Storage: "theirs" })) && `database ${name} storage`,
    strip: () => void edit((db) => Object.assign(db, { Tags: without(db.Tags, "a") })),
    delete: () =>
      void clientOf(sandbox, "cloudcontrolapi")("DeleteResource", { TypeName: DATABASE.typeName, Identifier: name }),
  };
}

function organizationActs(sandbox: Sandbox, slot: Slot, facts: Facts): Acts {
  const call = clientOf(sandbox, "organizations", "us-east-1");
  const { rootId, accounts = [], policies = [] } = sandbox.organization() ?? {};
  const id = facts.get(`${slot} id`);
  const tagging = {
    tag: () => call("TagResource", { ResourceId: id, Tags: THEIR_TAG }) && `${slot} tag audit`,
    strip: () => void call("UntagResource", { ResourceId: id, TagKeys: ["a"] }),
  };
  if (slot === "organization")
    return {
      add: () => call("EnableAWSServiceAccess", { ServicePrincipal: "ram.amazonaws.com" }) && `${slot} access ram`,
    };
  if (slot === "top" || slot === "apps") {
    return {
      ...tagging,
      add: () => call("CreateOrganizationalUnit", { ParentId: id, Name: "theirs" }) && `${slot} child id`,
      delete: () => void call("DeleteOrganizationalUnit", { OrganizationalUnitId: id }),
      squat: () => slot === "top" && call("CreateOrganizationalUnit", { ParentId: rootId, Name: slot }) && `${slot} id`,
    };
  }
  if (slot === "guard") {
    return {
      ...tagging,
      drift: () => void call("UpdatePolicy", { PolicyId: id, Content: denying("iam:*") }),
      strip: () => void call("DetachPolicy", { PolicyId: id, TargetId: policies[0]?.targets[0] }),
      delete: () => void call("DeletePolicy", { PolicyId: id }),
    };
  }
  const SourceParentId = accounts.find((account) => account.id === id)?.parentId;
  return {
    ...tagging,
    drift: () => void call("MoveAccount", { AccountId: id, SourceParentId, DestinationParentId: rootId }),
  };
}

function actsOn(sandbox: Sandbox, slot: Slot, facts: Facts): Acts {
  if (isTable(slot)) return tableActs(sandbox, slot, facts);
  if (slot === "database") return databaseActs(sandbox);
  if (slot === "queue") return queueActs(sandbox);
  if (slot === "service") return serviceActs(sandbox, facts);
  return slot === "link" ? {} : organizationActs(sandbox, slot, facts);
}

export function meddle(sandbox: Sandbox, { slot, act }: Act, facts: Facts): string | undefined {
  return actsOn(sandbox, slot, facts)[act]?.() || undefined;
}
