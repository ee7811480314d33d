import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { isIntentOnly, type Lifecycle, type LifecycleEvent, transition, wasSeen } from "../../src/model/lifecycle.ts";
import type { ExternalResource } from "../../src/model/record.ts";
import { decodeExternal, encodeExternal } from "../../src/model/record-format.ts";

const SENT: LifecycleEvent = { type: "createSent", specDigest: "a" };
const eventOf = (event: LifecycleEvent | string) => (typeof event === "string" ? { type: event } : event);
const after = (...events: (LifecycleEvent | string)[]): Lifecycle => events.map(eventOf).reduce(transition, undefined);

const READS = ["createAccepted", "requestRefused", "ownerUnknown", "found"];
const anyEvents = fc.array(
  fc.constantFrom(SENT, ...READS, "nothingCreated", "createdByServer", "initialized", "adopted"),
  { minLength: 1 },
);

describe("the life cycle", () => {
  it.for([
    [[SENT], "createPending"],
    [[SENT, "createAccepted"], "createAccepted"],
    [[SENT, "createAccepted", "found"], "initializing"],
    [[SENT, "createAccepted", "found", "initialized", "found"], "managed"],
    [[SENT, "found"], "initializing"],
    [[SENT, "ownerUnknown"], "createUnknown"],
    [[SENT, "ownerUnknown", "found"], "initializing"],
    [[SENT, "createAccepted", "nothingCreated"], "absent"],
    [["adopted", "nothingCreated", "found"], "managed"],
  ] as const)("leads from %j to %s", ([events, phase]) => {
    expect(after(...events).phase).toBe(phase);
  });

  it("remembers the spec of a create only if every try sent the same", () => {
    const other = { ...SENT, specDigest: "b" };
    expect(
      [after(SENT, SENT), after(SENT, other), after(SENT, other, other)].map(({ createdFrom }) => createdFrom),
    ).toEqual(["a", undefined, undefined]);
  });

  it("taints what a failed create left, and not what a failed update did", () => {
    const leftByCreate = after(SENT, "createAccepted", "requestRefused", "found", "initialized");
    expect([leftByCreate.tainted, after("adopted", "requestRefused").tainted]).toEqual([true, undefined]);
  });

  it("never forgets an accepted create or a seen resource because of a read", () => {
    const holds = fc.property(anyEvents, fc.constantFrom(...READS), (events, read) => {
      const [before, next] = [after(...events), after(...events, read)];
      return (isIntentOnly(before) || !isIntentOnly(next)) && (!wasSeen(before) || wasSeen(next));
    });
    fc.assert(holds, { seed: 1 });
  });

  it("is stored in the members of format 1, and read back the same", () => {
    const roundTrips = fc.property(anyEvents, (events) => {
      const stored = JSON.parse(JSON.stringify(encodeExternal({ lifecycle: after(...events) } as ExternalResource)));
      expect(["stage", "creating", "doubted", "halfBuilt", "createdFrom"]).toEqual(
        expect.arrayContaining(Object.keys(stored)),
      );
      expect(decodeExternal(stored).lifecycle).toEqual(after(...events));
    });
    fc.assert(roundTrips, { seed: 1 });
  });
});
