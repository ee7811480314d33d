// Finds the resources that the provider cannot read from their arguments, or cannot read quickly.

import type { Json, JsonObject } from "../../../../model/json.ts";
import { objectIn } from "../../compare/fields.ts";
import type { Lookup } from "../rules.ts";
import { textIn } from "../templates.ts";

const EC2 = { service: "ec2", serviceId: "EC2", version: "2016-11-15" };
const ECS = { service: "ecs", serviceId: "ECS", target: "AmazonEC2ContainerServiceV20141113" };
const SNS = { service: "sns", serviceId: "SNS", version: "2010-03-31" };
const SQS = { service: "sqs", serviceId: "SQS", target: "AmazonSQS" };
const SECRETS_MANAGER = { service: "secretsmanager", serviceId: "Secrets Manager", target: "secretsmanager" };

/** XML gives one member without a list. */
function membersOf(list: Json | undefined): JsonObject[] {
  const { item, member } = objectIn(list);
  return [item ?? member ?? []].flat().map(objectIn);
}

function filters(values: Readonly<Record<string, string>>): Record<string, string> {
  const entries = Object.entries(values).flatMap(([name, value], at) => [
    [`Filter.${at + 1}.Name`, name],
    [`Filter.${at + 1}.Value.1`, value],
  ]);
  return Object.fromEntries(entries);
}

/** A subnet or a gateway has at most one. */
export function routeTableAssociation(declared: JsonObject): Lookup | undefined {
  const [subnet, gateway] = [textIn(declared, "subnet_id"), textIn(declared, "gateway_id")];
  const target = subnet ?? gateway;
  if (target === undefined) return undefined;
  return {
    api: EC2,
    action: "DescribeRouteTables",
    input: filters({ [`association.${subnet ? "subnet" : "gateway"}-id`]: target }),
    idIn: (page) => {
      const associations = membersOf(page.routeTableSet).flatMap((table) => membersOf(table.associationSet));
      const found = associations.find((one) => (one.subnetId ?? one.gatewayId) === target);
      return found && textIn(found, "routeTableAssociationId");
    },
  };
}

export function defaultSecurityGroup(declared: JsonObject): Lookup | undefined {
  const vpc = textIn(declared, "vpc_id");
  if (vpc === undefined) return undefined;
  return {
    api: EC2,
    action: "DescribeSecurityGroups",
    input: filters({ "vpc-id": vpc, "group-name": "default" }),
    idIn: (page) => textIn(page, "securityGroupInfo.item.groupId"),
  };
}

/** The topic may be another account's, so this lists the subscriber's own. One that is not confirmed has no ARN. */
export function subscription({ topic_arn, protocol, endpoint }: JsonObject): Lookup {
  const isIt = (one: JsonObject): boolean =>
    one.TopicArn === topic_arn &&
    one.Protocol === protocol &&
    one.Endpoint === endpoint &&
    String(one.SubscriptionArn).startsWith("arn:");
  return {
    api: SNS,
    action: "ListSubscriptions",
    input: {},
    idIn: (page) => textIn(membersOf(page.Subscriptions).find(isIt) ?? {}, "SubscriptionArn"),
  };
}

/** The version that would lose its stage to a new one. */
export function secretVersion(declared: JsonObject): Lookup | undefined {
  const SecretId = textIn(declared, "secret_id");
  if (SecretId === undefined) return undefined;
  const wanted = textIn(declared, "version_stages")?.split(",") ?? ["AWSCURRENT"];
  return {
    api: SECRETS_MANAGER,
    action: "DescribeSecret",
    input: { SecretId },
    idIn: (page) => {
      const versions = Object.entries(objectIn(page.VersionIdsToStages));
      const [version] =
        versions.find(([, stages]) => [stages].flat().some((one) => wanted.includes(String(one)))) ?? [];
      return version && `${SecretId}|${version}`;
    },
  };
}

/** The provider would try for 20 seconds to read a queue that is not there. */
export function queue(declared: JsonObject): Lookup | undefined {
  const QueueName = textIn(declared, "name");
  if (QueueName === undefined) return undefined;
  return { api: SQS, action: "GetQueueUrl", input: { QueueName }, idIn: (page) => textIn(page, "QueueUrl") };
}

/** It would do the same for a setting that a queue lacks. */
export function queueSetting(attribute: string): (declared: JsonObject) => Lookup | undefined {
  return (declared) => {
    const QueueUrl = textIn(declared, "queue_url");
    if (QueueUrl === undefined) return undefined;
    return {
      api: SQS,
      action: "GetQueueAttributes",
      input: { QueueUrl, AttributeNames: [attribute] },
      idIn: (page) => textIn(page, `Attributes.${attribute}`) && QueueUrl,
    };
  };
}

export function ecsService({ cluster, name = "" }: JsonObject): Lookup {
  return {
    api: ECS,
    action: "DescribeServices",
    input: { cluster: cluster || "default", services: [name] },
    idIn: (page) => (textIn(page, "services.status") === "ACTIVE" ? textIn(page, "services.serviceArn") : undefined),
  };
}
