// What must hold once nothing more is sent.
import type { Sandbox } from "../../../src/sandbox/index.ts";
import type { Declared } from "../stack/declared.ts";
import { type Facts, factsOf } from "../stack/facts.ts";
import { Violation } from "../violation.ts";
import { ADOPTED_UNLIKE, LATE_CREATE, LEFT_WITH_TABLE, NEVER_READ, NO_TABLE } from "./excuses.ts";
import { slotOfSort, sortOfAddress, type Thing, thingsIn } from "./resources.ts";

/** What the history did, as far as an excuse rests on it. */
interface Past {
  /** The sorts for which a late create was sent after its intent had left the state. */
  unrecorded: ReadonlySet<string>;
  /** The sorts that one stack has adopted from the other. */
  adopted: ReadonlySet<string>;
  /** The sorts of which a record has a Cloud Control create that no read of its own has confirmed. */
  unread: ReadonlySet<string>;
  allow(slot: string, excuse: string): void;
}

interface Claim extends Declared {
  stack: string;
  sort: string;
}

type Verdict = [violation: Violation, excuse: string | false] | undefined;

function differenceOf({ facts: wanted }: Claim, facts: Facts, things: readonly Thing[], isAlone: boolean) {
  // A scalable target holds the capacity. What the other stack has set is not this one's to remove.
  const isHeld = (fact: string) => fact === "orders Read" && things.some(({ sort }) => sort === "target");
  const compared = Object.entries(wanted).filter(([fact, value]) => !isHeld(fact) && (value !== undefined || isAlone));
  return compared.find(([fact, value]) => facts.get(fact) !== value)?.[0];
}

function verdictOn(sort: string, sandbox: Sandbox, all: readonly Claim[], isAlone: boolean, past: Past): Verdict {
  const [facts, things] = [factsOf(sandbox), thingsIn(sandbox)];
  const [thing, twin] = things.filter((one) => one.sort === sort);
  const claims = all.filter((one) => one.sort === sort && one.stack === (thing?.owner ?? one.stack));
  const isScaling = slotOfSort(sort) !== sort && !isAlone;
  const late = [sort, slotOfSort(sort)].some((one) => past.unrecorded.has(one)) && LATE_CREATE;
  const left = isScaling && past.adopted.has("orders") && LEFT_WITH_TABLE;
  if (twin) return [new Violation("accountable", `the ${sort} was created twice`), late];
  if (claims.length === 0) return [new Violation("accountable", `the ${sort} is left with no manifest`), late || left];

  const table = things.find((one) => one.sort === "orders");
  const lacksTable = !table || all.some((one) => one.sort === "orders" && one.stack !== table.owner);
  const waits = isScaling && lacksTable && NO_TABLE;
  const unread = past.adopted.has(sort) && past.unread.has(sort) && NEVER_READ;
  if (!thing) return [new Violation("converges", `there is no ${sort}`), late || waits || unread];
  const differences = claims.map((claim) => differenceOf(claim, facts, things, isAlone));
  if (differences.includes(undefined)) return undefined;
  const unlike = differences[0] === "database one" && past.adopted.has(sort) && ADOPTED_UNLIKE;
  const violation = new Violation(
    "converges",
    `${differences[0]} is ${facts.get(differences[0])}, against its manifest`,
  );
  return [violation, late || waits || left || unlike];
}

/** Each declared resource exists once, and is as its owner declares it. No other exists. */
export function judgeEnd(sandbox: Sandbox, stacks: readonly { stack: string; declared: Declared[] }[], past: Past) {
  const claims = stacks.flatMap(({ stack, declared }) =>
    declared.map((one) => ({ ...one, stack, sort: sortOfAddress(one.address) })),
  );
  for (const sort of new Set([...claims, ...thingsIn(sandbox)].map((one) => one.sort))) {
    const [violation, excuse] = verdictOn(sort, sandbox, claims, stacks.length === 1, past) ?? [];
    if (excuse) past.allow(slotOfSort(sort), excuse);
    else if (violation) throw violation;
  }
}
