// The Cloud Control types of the simulation. The last two have real names, so that evenkeel's rules for them apply.
import { DATABASE, LINK } from "../../support/cloud-control.ts";

const [string, integer] = [{ type: "string" }, { type: "integer" }];
const { handlers, properties } = DATABASE;

/** The user chooses its name, and AWS its identifier. */
export const QUEUE = {
  typeName: "AWS::SQS::Queue",
  additionalProperties: false,
  properties: {
    QueueName: string,
    QueueUrl: string,
    FifoQueue: { type: "boolean" },
    DelaySeconds: integer,
    Tags: properties.Tags,
  },
  primaryIdentifier: ["/properties/QueueUrl"],
  readOnlyProperties: ["/properties/QueueUrl"],
  createOnlyProperties: ["/properties/QueueName", "/properties/FifoQueue"],
  handlers,
};

/** A scalable target may hold its count. */
export const SERVICE = {
  typeName: "AWS::ECS::Service",
  additionalProperties: false,
  properties: {
    ServiceName: string,
    ServiceArn: string,
    Cluster: string,
    TaskDefinition: string,
    DesiredCount: integer,
    Tags: properties.Tags,
  },
  primaryIdentifier: ["/properties/ServiceArn"],
  readOnlyProperties: ["/properties/ServiceArn"],
  createOnlyProperties: ["/properties/ServiceName", "/properties/Cluster"],
  handlers,
};

export const SERVICE_TARGET = {
  ServiceNamespace: "ecs",
  ResourceId: "service/main/web",
  ScalableDimension: "ecs:service:DesiredCount",
};

export const TYPES = [DATABASE, LINK, QUEUE, SERVICE];

/** Create-only properties that reads leave out, in a scenario that says so. */
export const UNRETURNED = [`${QUEUE.typeName}/FifoQueue`, `${LINK.typeName}/Zone`];
