import { isKeyAlias, namesKey } from "../../../aws/kms.ts";
import { isObject } from "../../../model/json.ts";
import type { Change } from "../../../model/step.ts";
import { diffTags } from "../../shared/tags.ts";
import type { Draft } from "./draft.ts";
import { KEY_PATH } from "./fields.ts";
import { encryptionRequest, tagList } from "./requests.ts";

// Each function here plans one setting. A protection is never reset: removed from the manifest, it is let go.

const DEFAULT_RECOVERY_DAYS = 35;

/** Untagging and tagging are separate calls (D21). */
export function planTags(draft: Draft): void {
  const { live, comparison, request } = draft;
  if (!live.tags) return;
  const { remove, set, needsRoom, problem } = diffTags(comparison, request.spec.tags ?? {}, live.tags, request.mark);
  const ResourceArn = live.arn;
  if (remove.keys.length > 0) {
    draft.add(
      { action: "UntagResource", input: { ResourceArn, TagKeys: remove.keys } },
      { id: "tags:remove", summary: "remove tags", changes: remove.changes, touches: ["tags"] },
    );
  }
  if (problem) draft.problems.push(problem);
  else if (set.changes.length > 0) {
    draft.add(
      { action: "TagResource", input: { ResourceArn, Tags: tagList(set.tags) } },
      {
        id: "tags:set",
        summary: "set tags",
        changes: set.changes,
        touches: ["tags"],
        after: needsRoom ? ["tags:remove"] : [],
      },
    );
  }
}

export function planProtection(draft: Draft): void {
  const change = draft.comparison.change("deletionProtectionEnabled");
  if (!change) return;
  const summary = `switch deletion protection ${change.to ? "on" : "off"}`;
  draft.update({ DeletionProtectionEnabled: change.to === true }, { id: "protection", summary, changes: [change] });
}

export function planClass(draft: Draft): void {
  const change = draft.comparison.change("tableClass", "STANDARD");
  if (!change) return;
  const TableClass = draft.request.spec.tableClass ?? "STANDARD";
  draft.update({ TableClass }, { id: "class", summary: "change the table class", changes: [change] });
}

/** A view type cannot change in place: the stream is switched off, and a new one made (D17). */
export function planStream(draft: Draft): void {
  const { live, comparison, request } = draft;
  const toggle = comparison.change("streamEnabled", false);
  const retype = comparison.change("streamViewType");
  if (!toggle && !retype) return;
  if (live.stream?.enabled) {
    draft.update(
      { StreamSpecification: { StreamEnabled: false } },
      {
        id: "stream:disable",
        summary: toggle ? "switch the stream off" : "switch the stream off in order to change its view type",
        changes: toggle ? [toggle] : retype ? [retype] : [],
        loses: "the stream, on whose ARN its consumers depend",
      },
    );
  }
  const viewType = request.spec.stream?.viewType;
  if (viewType === undefined) return;
  draft.update(
    { StreamSpecification: { StreamEnabled: true, StreamViewType: viewType } },
    {
      id: "stream:enable",
      summary: `start a ${viewType} stream`,
      changes: live.stream?.enabled ? [] : comparison.changes(["streamEnabled", "streamViewType"]),
      claims: ["streamEnabled", "streamViewType"],
      after: ["stream:disable"],
    },
  );
}

/** Another attribute means switching TTL off, then on again when AWS next allows it (D18). */
export function planTtl(draft: Draft): void {
  const { live, comparison, request } = draft;
  const toggle = comparison.change("ttl.enabled", false);
  const rename = comparison.change("ttl.attributeName");
  if (!live.ttl || (!toggle && !rename)) return;
  const write = (Enabled: boolean, AttributeName: string | undefined): Parameters<Draft["add"]>[0] => ({
    action: "UpdateTimeToLive",
    input: { TableName: live.name, TimeToLiveSpecification: { Enabled, AttributeName } },
  });
  const attribute = request.spec.ttl?.attribute;
  const loses = request.fresh || attribute === undefined ? undefined : `items whose ${attribute} is in the past`;
  if (live.ttl.enabled) {
    draft.add(write(false, live.ttl.attribute), {
      id: "ttl:disable",
      summary: toggle ? "switch TTL off" : "switch TTL off in order to change its attribute",
      changes: toggle ? [toggle] : rename ? [rename] : [],
      // Half a rename would leave the table with no expiry at all.
      loses,
      touches: ["ttl"],
    });
  }
  if (attribute === undefined) return;
  if (live.ttl.enabled)
    draft.notes.push("AWS allows one change of TTL an hour, so the new attribute needs a later run");
  draft.add(write(true, attribute), {
    id: "ttl:enable",
    summary: `expire items by ${attribute}`,
    changes: [
      { path: "ttl.enabled", from: false, to: true },
      { path: "ttl.attributeName", from: null, to: attribute },
    ].filter(() => !live.ttl?.enabled),
    claims: ["ttl.enabled", "ttl.attributeName"],
    loses,
    touches: ["ttl"],
    after: ["ttl:disable"],
  });
}

export function planRecovery(draft: Draft): void {
  const { live, comparison, request } = draft;
  const enabled = request.spec.recovery?.enabled;
  if (!live.recovery || enabled === undefined) return;
  const toggle = comparison.change("pointInTimeRecovery.enabled");
  const period = enabled
    ? comparison.change("pointInTimeRecovery.recoveryPeriodInDays", DEFAULT_RECOVERY_DAYS)
    : undefined;
  if (!toggle && !period) return;
  if (Number(period?.to) < Number(period?.from))
    draft.notes.push("a shorter recovery period drops the older restore points");
  const PointInTimeRecoverySpecification = {
    PointInTimeRecoveryEnabled: enabled,
    RecoveryPeriodInDays: period && Number(period.to),
  };
  draft.add(
    { action: "UpdateContinuousBackups", input: { TableName: live.name, PointInTimeRecoverySpecification } },
    {
      id: "recovery",
      summary: toggle ? `switch point-in-time recovery ${enabled ? "on" : "off"}` : "change the recovery period",
      changes: [toggle, period].filter((change) => change !== undefined),
      loses: enabled ? undefined : "every restore point",
      touches: ["recovery"],
    },
  );
}

/** Sending the same key under another name would succeed, and spend one of the day's four changes (D14). */
function keyChange(draft: Draft): Change | undefined {
  const { live, comparison, request } = draft;
  const change = comparison.change(KEY_PATH);
  const key = request.spec.encryption?.key;
  if (!change || key === undefined || !live.encryption?.enabled) return change;
  if (!isKeyAlias(key)) return namesKey(key, live.encryption.key) ? undefined : change;
  if (live.alias?.state === "found") return live.alias.keyArn === live.encryption.key ? undefined : change;
  if (live.alias?.state === "missing") {
    draft.problems.push({ cause: `the KMS key ${key} does not exist`, remedy: `Create it, or correct ${KEY_PATH}.` });
    return undefined;
  }
  const lastSent = isObject(request.memo) ? request.memo.key : undefined;
  if (lastSent !== undefined && lastSent !== key) return change;
  if (live.alias)
    draft.notes.push(`${KEY_PATH} is unverified, since the alias cannot be resolved: ${live.alias.reason}`);
  return undefined;
}

export function planEncryption(draft: Draft): void {
  const { comparison, request } = draft;
  const toggle = comparison.change("serverSideEncryption.enabled");
  const reference = request.unresolved.find(({ field }) => field === KEY_PATH);
  if (reference) {
    const cause = `${KEY_PATH} is to come from ${reference.target}, which has no value here`;
    if (toggle) draft.problems.push({ cause, remedy: `Set ${KEY_PATH} itself.` });
    else draft.notes.push(`${cause}, so it is unverified`);
    return;
  }
  const changes = [toggle, keyChange(draft)].filter((change) => change !== undefined);
  const { encryption } = request.spec;
  if (!encryption || changes.length === 0) return;
  const summary = `encrypt with ${encryption.enabled ? (encryption.key ?? "the AWS managed key") : "the AWS owned key"}`;
  draft.update(
    { SSESpecification: encryptionRequest(encryption.enabled, encryption.key) },
    { id: "encryption", summary, changes },
  );
}
