// SQS, SNS, EventBridge, SES, Amazon MQ and the streams.

import type { JsonObject } from "../../../../model/json.ts";
import { documentIn } from "../../../../model/json-text.ts";
import { listIn, objectIn } from "../../compare/fields.ts";
import type { IrregularRules, IrregularTypes } from "../facts.ts";
import { SINGLETON } from "../naming.ts";
import { arnOf, either } from "../templates.ts";
import { queue, queueSetting, subscription } from "./lookups.ts";
import { lacks, positions, published, READ_BY_NAME, withLivePolicyVersion } from "./shared.ts";

function locateQueue(arn: string): JsonObject[] {
  const [, partition, , region, account, name] = arn.split(":");
  return [{ id: `https://sqs.${region}.amazonaws.com${partition === "aws-cn" ? ".cn" : ""}/${account}/${name}` }];
}

function queueAttribute(attribute: string, argument: string): IrregularRules {
  return { id: null, key: "{queue_url}", lookupOf: queueSetting(attribute), isDefault: lacks(argument) };
}

/** The one statement that SNS gives a new topic lets only its own account in. */
function hasDefaultTopicPolicy(state: JsonObject): boolean {
  const [first, ...others] = listIn(objectIn(documentIn(state.policy)).Statement).map(objectIn);
  const owner = objectIn(objectIn(first?.Condition).StringEquals)["AWS:SourceOwner"];
  return others.length === 0 && first?.Sid === "__default_statement_ID" && owner === String(state.arn).split(":")[4];
}

/** A broker has up to three instances, each with up to five protocols. */
const BROKER_INSTANCES = positions(3).flatMap((at) => [
  `instance_${at}_console_url=instances.${at}.console_url`,
  `instance_${at}_ip_address=instances.${at}.ip_address`,
  ...positions(5).map((which) => `instance_${at}_endpoint_${which}=instances.${at}.endpoints.${which}`),
]);

const ON_DEFAULT_BUS = { event_bus_name: "default" };

export const MESSAGING: IrregularTypes = {
  aws_sqs_queue: {
    key: "{name}",
    lookupOf: queue,
    locateFound: locateQueue,
    ignoreDifferences: withLivePolicyVersion,
    connectionDetails: published("url"),
  },
  aws_sqs_queue_policy: { ...queueAttribute("Policy", "policy"), ignoreDifferences: withLivePolicyVersion },
  aws_sqs_queue_redrive_allow_policy: queueAttribute("RedriveAllowPolicy", "redrive_allow_policy"),
  aws_sqs_queue_redrive_policy: queueAttribute("RedrivePolicy", "redrive_policy"),

  aws_sns_platform_application: { id: arnOf("sns", "app/{platform}/{name}") },
  aws_sns_sms_preferences: {
    isDefault: lacks("default_sender_id", "default_sms_type", "delivery_status_iam_role_arn", "usage_report_s3_bucket"),
  },
  aws_sns_topic: { ignoreDifferences: withLivePolicyVersion, connectionDetails: published("arn") },
  aws_sns_topic_subscription: {
    key: "{topic_arn} {protocol} {endpoint}",
    // A listing lacks the ARN of one that is not confirmed yet, so an external name comes first.
    locate: (_, id) => (id === undefined ? undefined : { id }),
    lookupOf: subscription,
  },
  aws_sns_topic_policy: { isDefault: hasDefaultTopicPolicy, ignoreDifferences: withLivePolicyVersion },

  aws_cloudwatch_event_bus_policy: { key: either("{event_bus_name}", "default") },
  aws_cloudwatch_event_rule: { id: "[{event_bus_name}/]{name}", defaults: ON_DEFAULT_BUS },
  aws_cloudwatch_event_target: { id: "[{event_bus_name}-]{rule}-{target_id}", defaults: ON_DEFAULT_BUS },
  aws_scheduler_schedule: {
    id: either("{group_name}/{name}", "default/{name}"),
    key: "[{group_name}/]{name}",
    defaults: { group_name: "default" },
  },

  aws_ses_active_receipt_rule_set: { key: SINGLETON },
  aws_ses_domain_dkim: { isDefault: lacks("dkim_tokens") },
  aws_ses_domain_mail_from: { isDefault: lacks("mail_from_domain") },
  aws_ses_identity_notification_topic: { isDefault: lacks("topic_arn") },
  aws_sesv2_email_identity_feedback_attributes: { isDefault: (state) => state.email_forwarding_enabled === true },
  aws_sesv2_email_identity_mail_from_attributes: { isDefault: lacks("mail_from_domain") },

  aws_kinesis_firehose_delivery_stream: READ_BY_NAME,
  aws_mq_broker: {
    connectionDetails: published(...BROKER_INSTANCES),
    locateFound: (arn) => [{ id: arn.replace(/.*:/, "") }],
  },
  aws_msk_scram_secret_association: { isDefault: lacks("secret_arn_list") },
};
