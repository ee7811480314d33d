import { describe, expect, it } from "vitest";
import { madeByOurCreate, type OwnershipContext, ownershipOf } from "../../src/engine/lifecycle/ownership.ts";
import { MINUTE, SECOND } from "../../src/model/clock.ts";
import type { Evidence, RecordedCreate, SearchMatch, SentCreate, Verdict } from "../../src/model/evidence.ts";
import type { ObservedResource } from "../../src/model/observation.ts";
import type { ExternalResource } from "../../src/model/record.ts";

const AT = 1000 * MINUTE;
const [SOON, LATE] = [AT + 15 * MINUTE - 1, AT + 15 * MINUTE];
const [OURS, THEIRS] = ["stack/intent", "other/theirs"];

const sent = (result: SentCreate["result"], facts: Partial<Evidence> = {}, tagged = false): Evidence => ({
  create: { result, at: AT, tagged },
  ownerTag: null,
  ...facts,
});
const recorded = (create: Partial<RecordedCreate>, facts: Partial<Evidence> = {}): Evidence => ({
  create: { result: "recorded", tagged: false, ...create },
  ownerTag: null,
  ...facts,
});
const searched = (quality: SearchMatch["quality"], loggedAt?: number, createdAt?: number): Evidence =>
  sent("ended", { match: { by: "search", quality, sentAt: AT, loggedAt }, createdAt });

describe("whether our create made a resource", () => {
  it.each<[string, Evidence, number, Verdict]>([
    ["no create was aimed at it", { create: { result: "none" }, ownerTag: OURS }, SOON, "no"],
    ["the create returned its id", sent("ended", { match: { by: "returnedId" } }, true), LATE, "yes"],

    ["recorded", recorded({}), LATE, "yes"],
    ["recorded, and its tag has gone", recorded({ hadOwnerTag: true }), SOON, "no"],
    ["recorded, and its tag was not read", recorded({ hadOwnerTag: true }, { ownerTag: undefined }), SOON, "yes"],
    ["recorded, and younger than the create", recorded({ endedAt: AT }, { createdAt: AT + 2 * SECOND }), SOON, "no"],
    ["recorded, and back without our tag", recorded({ missingSince: AT, tagged: true }), SOON, "no"],
    ["recorded, and back soon", recorded({ missingSince: AT }), SOON, "yes"],
    ["recorded, and back late", recorded({ missingSince: AT }), LATE, "unknown"],
    ["recorded without proof", recorded({ inconclusive: true }), SOON, "unknown"],

    ["tagged, with our tag", sent("ended", { ownerTag: OURS, createdAt: LATE }, true), LATE, "yes"],
    ["tagged, with another tag", sent("unanswered", { ownerTag: THEIRS }, true), SOON, "no"],
    ["tagged, with no tag", sent("unanswered", { createdAt: AT }, true), SOON, "no"],
    ["rejected, with our tag", { create: { result: "rejected" }, ownerTag: OURS }, SOON, "yes"],
    ["rejected, with no tag", { create: { result: "rejected" }, ownerTag: null }, SOON, "no"],

    ["unanswered, and made then", sent("unanswered", { createdAt: SOON }), LATE, "yes"],
    ["unanswered, and made later", sent("unanswered", { createdAt: LATE }), LATE, "no"],
    ["unanswered, and made earlier", sent("unanswered", { createdAt: AT - 15 * MINUTE }), SOON, "no"],
    ["ended, and made by then", sent("ended", { createdAt: AT + SECOND }), LATE, "yes"],
    ["ended, and made afterwards", sent("ended", { createdAt: AT + SECOND + 1 }), SOON, "no"],
    ["timed out, and made soon after", sent("timedOut", { createdAt: SOON }), LATE, "yes"],
    ["timed out, and made long after", sent("timedOut", { createdAt: LATE }), LATE, "no"],

    ["logged, and the one that the manifest names", searched("identity", AT - 10 * MINUTE), LATE, "yes"],
    ["logged, with all the properties", searched("exact", AT - 5 * MINUTE), LATE, "yes"],
    ["logged before our create", searched("exact", AT - 5 * MINUTE - 1), LATE, "unknown"],
    ["logged, with some of the properties", searched("partial", AT), SOON, "unknown"],
    ["logged, and made after that request", searched("exact", AT, AT + MINUTE), SOON, "no"],
    ["no longer logged", searched("identity"), SOON, "unknown"],

    ["failed, and it has other values", sent("ended", { match: { by: "nameOnly" } }), SOON, "unknown"],
    ["failed recently, with only the name", sent("ended"), SOON, "yes"],
    ["failed long ago, with only the name", sent("timedOut"), LATE, "unknown"],
    ["unanswered long ago, with only the name", sent("unanswered"), LATE, "yes"],
    ["unanswered long ago, with a former name", sent("unanswered", { match: { by: "formerName" } }), LATE, "unknown"],
  ])("%s", (_name, evidence, now, verdict) => {
    expect(madeByOurCreate(evidence, "intent", now)).toBe(verdict);
  });
});

describe("whose a resource is", () => {
  const intent: ExternalResource = {
    intentId: "intent",
    lifecycle: { phase: "createPending" },
    since: AT,
    location: { endpoint: "local" },
    spec: {},
    links: { provides: [] },
    tagged: false,
    owned: [],
    losses: 0,
  };
  const seen: ExternalResource = { ...intent, lifecycle: { phase: "managed" }, fingerprint: "first" };
  const inconclusive = { evidence: sent("timedOut") };
  const [ours, foreign] = [{ is: "ours", intentId: "intent" }, { is: "foreign" }];

  it.each<[string, Partial<ObservedResource>, ExternalResource | undefined, Partial<OwnershipContext>, object]>([
    [
      "inconclusive evidence",
      inconclusive,
      intent,
      {},
      { is: "unknown", external: { ...intent, lifecycle: { phase: "createUnknown", wasAccepted: false } } },
    ],
    ["inconclusive evidence, confirmed by the user", inconclusive, intent, { confirmed: true }, ours],
    ["evidence against the record", { evidence: { create: { result: "none" } } }, seen, {}, foreign],
    ["in the record", {}, seen, {}, ours],
    [
      "another fingerprint, even with our tag",
      { ownerTag: OURS, stateUpdate: { fingerprint: "second" } },
      seen,
      {},
      { ...foreign, history: "recreated" },
    ],
    [
      "tagged by another stack since",
      { ownerTag: THEIRS },
      seen,
      {},
      { ...foreign, stackId: "other", history: "taken" },
    ],
    ["adopted from that stack", { ownerTag: THEIRS }, { ...seen, adoptedFrom: THEIRS }, {}, ours],
    ["another stack's tag", { ownerTag: THEIRS }, intent, {}, { ...foreign, stackId: "other" }],
    ["our tag, and an intent", { ownerTag: OURS }, intent, {}, ours],
    ["our tag, and no record", { ownerTag: OURS }, undefined, {}, foreign],
    ["our tag, in a named stack", { ownerTag: OURS }, undefined, { tagIsProof: true }, ours],
    ["another record's tag", { ownerTag: OURS }, intent, { isAnothersIntent: () => true }, foreign],
    ["unread tags", { ownerTag: undefined, readiness: "Creating" }, undefined, {}, { is: "awaitingTags" }],
    ["only the name", {}, undefined, {}, foreign],
    ["no tag just after a tagged create", {}, { ...intent, tagged: true }, { now: AT }, { is: "awaitingTags" }],
    ["no tag a minute after it", {}, { ...intent, tagged: true }, { now: AT + MINUTE }, foreign],
    ["made at the time of an untagged create", { createdAt: AT }, intent, {}, ours],
    ["made at another time", { createdAt: LATE }, intent, {}, foreign],
  ])("%s", (_name, found, stored, context, ownership) => {
    expect(
      ownershipOf({ ownerTag: null, readiness: "Available", stateUpdate: {}, ...found }, stored, {
        now: LATE,
        stackId: "stack",
        tagIsProof: false,
        confirmed: false,
        isAnothersIntent: () => false,
        ...context,
      }),
    ).toEqual(ownership);
  });
});
