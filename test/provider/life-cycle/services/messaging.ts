// SQS, SNS and EventBridge.

import { members } from "../../support/outsider.ts";
import { object } from "../../support/rig.ts";
import { policyOf } from "../../support/samples.ts";
import { ACCOUNT, jsonApi, named, valueAt } from "../reads.ts";
import { type Context, type Sample, unlessMissing } from "../samples.ts";

const tags = { team: "a" };
const sqs = jsonApi("sqs", "AmazonSQS");
const events = jsonApi("events", "AWSEvents");
const arnOf = (service: string, { region, name }: Context, prefix = "") =>
  `arn:aws:${service}:${region}:${ACCOUNT}:${prefix}${name}`;
const allowing = (Action: string, Resource: string) =>
  policyOf({ Sid: "one", Action, Resource, Principal: { AWS: `arn:aws:iam::${ACCOUNT}:root` } });

/** moto gives a queue a URL on its own host, where adoption composes the one that AWS would give. */
const AT_MOTOS_URL = { idIsInvented: true };
const queue = ({ name, region }: Context, suffix = "") =>
  object("sqs.Queue", name + suffix, { region, name: name + suffix });
async function queueAttribute(c: Context, attribute: string) {
  const [QueueUrl] = ((await sqs(c, "ListQueues")).QueueUrls ?? []).filter((url: string) => url.endsWith(c.name));
  if (!QueueUrl) return [];
  return valueAt(sqs(c, "GetQueueAttributes", { QueueUrl, AttributeNames: ["All"] }), `Attributes.${attribute}`);
}
const redrive = (c: Context, maxReceiveCount: number) => ({
  redrivePolicy: JSON.stringify({ deadLetterTargetArn: `${arnOf("sqs", c)}-dead`, maxReceiveCount }),
});

const topic = ({ name, region }: Context) => object("sns.Topic", name, { region });
async function topicAttribute(c: Context, attribute: string) {
  const reply = c.outsider.query("sns", "GetTopicAttributes", { TopicArn: arnOf("sns", c) });
  return unlessMissing(reply.then(({ Attributes }) => named(Attributes.entry, "key", attribute, "value")[0]));
}

const bus = ({ name, region }: Context) => object("cloudwatchevents.Bus", name, { region });
const pattern = (source: string) => JSON.stringify({ source: [source] });
const busPolicy = async (c: Context) =>
  (await valueAt(events(c, "DescribeEventBus", { Name: c.name }), "Policy")).flatMap(
    (text) => JSON.parse(String(text)).Statement,
  );

export const samples: Sample[] = [
  {
    kind: "sqs.Queue",
    ...AT_MOTOS_URL,
    fields: ({ region, name }) => ({ region, name, delaySeconds: 5, tags }),
    read: (c) => queueAttribute(c, "DelaySeconds"),
    change: () => ({ delaySeconds: 9 }),
    tamper: (c) => sqs(c, "SetQueueAttributes", { QueueUrl: c.name, Attributes: { DelaySeconds: "9" } }),
  },
  {
    kind: "sqs.QueuePolicy",
    ...AT_MOTOS_URL,
    needs: (c) => [queue(c)],
    fields: (c) => ({
      region: c.region,
      queueUrlRef: { name: c.name },
      policy: allowing("sqs:SendMessage", arnOf("sqs", c)),
    }),
    read: (c) => queueAttribute(c, "Policy"),
    change: (c) => ({ policy: allowing("sqs:*", arnOf("sqs", c)) }),
    tamper: (c) =>
      sqs(c, "SetQueueAttributes", { QueueUrl: c.name, Attributes: { Policy: allowing("sqs:*", arnOf("sqs", c)) } }),
  },
  {
    kind: "sqs.QueueRedrivePolicy",
    ...AT_MOTOS_URL,
    needs: (c) => [queue(c), queue(c, "-dead")],
    fields: (c) => ({ region: c.region, queueUrlRef: { name: c.name }, ...redrive(c, 3) }),
    read: (c) => queueAttribute(c, "RedrivePolicy"),
    change: (c) => redrive(c, 9),
    tamper: (c) =>
      sqs(c, "SetQueueAttributes", { QueueUrl: c.name, Attributes: { RedrivePolicy: redrive(c, 9).redrivePolicy } }),
  },
  {
    kind: "sns.Topic",
    fields: ({ region }) => ({ region, displayName: "ours", tags }),
    read: (c) => topicAttribute(c, "DisplayName"),
    change: () => ({ displayName: "theirs" }),
    tamper: (c) =>
      c.outsider.query("sns", "SetTopicAttributes", {
        TopicArn: arnOf("sns", c),
        AttributeName: "DisplayName",
        AttributeValue: "theirs",
      }),
    kills: true,
    quick: true,
  },
  {
    kind: "sns.TopicPolicy",
    needs: (c) => [topic(c)],
    fields: (c) => ({ region: c.region, arnRef: { name: c.name }, policy: allowing("sns:Publish", arnOf("sns", c)) }),
    read: async (c) =>
      (await topicAttribute(c, "Policy")).filter((text) => !String(text).includes("__default_statement_ID")),
    change: (c) => ({ policy: allowing("sns:Subscribe", arnOf("sns", c)) }),
  },
  {
    kind: "sns.TopicSubscription",
    needs: (c) => [topic(c)],
    fields: (c) => ({
      region: c.region,
      topicArnRef: { name: c.name },
      protocol: "sqs",
      endpoint: arnOf("sqs", c),
      rawMessageDelivery: true,
    }),
    read: async (c) => {
      const { Subscriptions } = await c.outsider.query("sns", "ListSubscriptionsByTopic", {
        TopicArn: arnOf("sns", c),
      });
      const replies = members(Subscriptions).map(({ SubscriptionArn = "" }) =>
        c.outsider.query("sns", "GetSubscriptionAttributes", { SubscriptionArn }),
      );
      return (await Promise.all(replies)).map(({ Attributes }) =>
        named(Attributes.entry, "key", "RawMessageDelivery", "value"),
      );
    },
    change: () => ({ rawMessageDelivery: false }),
    tamper: (c, SubscriptionArn) =>
      c.outsider.query("sns", "SetSubscriptionAttributes", {
        SubscriptionArn,
        AttributeName: "RawMessageDelivery",
        AttributeValue: "false",
      }),
  },
  {
    kind: "cloudwatchevents.Bus",
    fields: ({ region }) => ({ region, tags }),
    read: async (c) => {
      const found = await valueAt(events(c, "DescribeEventBus", { Name: c.name }), "Arn");
      return found.length === 0
        ? []
        : [named((await events(c, "ListTagsForResource", { ResourceARN: found[0] })).Tags, "Key", "team", "Value")];
    },
    change: () => ({ tags: { team: "b" } }),
  },
  {
    kind: "cloudwatchevents.Rule",
    // moto confuses the tags of a rule and a bus that have the same name.
    needs: (c) => [bus({ ...c, name: `${c.name}-bus` })],
    fields: ({ region, name }) => ({
      region,
      eventBusNameRef: { name: `${name}-bus` },
      eventPattern: pattern("ours"),
      tags,
    }),
    read: (c) => valueAt(events(c, "DescribeRule", { Name: c.name, EventBusName: `${c.name}-bus` }), "EventPattern"),
    change: () => ({ eventPattern: pattern("theirs") }),
    kills: true,
  },
  {
    kind: "cloudwatchevents.Target",
    needs: ({ name, region }) => [
      object("cloudwatchevents.Rule", name, { region, eventBusName: "default", eventPattern: pattern("ours") }),
    ],
    fields: (c) => ({
      region: c.region,
      ruleRef: { name: c.name },
      eventBusName: "default",
      targetId: "one",
      arn: arnOf("sns", c),
      inputPath: "$.ours",
    }),
    read: async (c) =>
      named((await events(c, "ListTargetsByRule", { Rule: c.name })).Targets, "Arn", c.name, "InputPath"),
    change: () => ({ inputPath: "$.theirs" }),
    tamper: (c) =>
      events(c, "PutTargets", { Rule: c.name, Targets: [{ Id: "one", Arn: arnOf("sns", c), InputPath: "$.theirs" }] }),
    quick: true,
  },
  {
    kind: "cloudwatchevents.BusPolicy",
    needs: (c) => [bus(c)],
    fields: (c) => ({
      region: c.region,
      eventBusNameRef: { name: c.name },
      policy: allowing("events:PutEvents", arnOf("events", c, "event-bus/")),
    }),
    read: busPolicy,
    change: (c) => ({ policy: allowing("events:PutRule", arnOf("events", c, "event-bus/")) }),
  },
  {
    kind: "cloudwatchevents.Permission",
    needs: (c) => [bus(c)],
    fields: ({ region, name }) => ({
      region,
      eventBusNameRef: { name },
      statementId: "one",
      principal: "111111111111",
    }),
    read: busPolicy,
    change: () => ({ principal: "222222222222" }),
  },
  {
    kind: "cloudwatchevents.Archive",
    needs: (c) => [bus(c)],
    fields: ({ region, name }) => ({ region, eventSourceArnRef: { name }, retentionDays: 7 }),
    read: (c) => valueAt(events(c, "DescribeArchive", { ArchiveName: c.name }), "RetentionDays"),
    change: () => ({ retentionDays: 1 }),
    tamper: (c) => events(c, "UpdateArchive", { ArchiveName: c.name, RetentionDays: 1 }),
  },
];
