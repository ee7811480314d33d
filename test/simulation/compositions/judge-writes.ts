// Judges each write as it is sent, by the sandbox's state and the history.
import type { Call } from "../../../src/sandbox/index.ts";
import { Violation } from "../violation.ts";
import type { History } from "./history.ts";
import { createdBy, nameIn, type Thing, valuesIn } from "./world.ts";

/** The composite resource's suffix, and the table's own. */
const GENERATED_NAME = /^(orders|carts)(-moved)?-[a-z\d]{5}-[a-z\d]{5}$/;

function judgeValue({ slot, claim }: Thing, value: string, { outputs }: History) {
  const origin = outputs.get(value);
  if (!origin) throw new Violation("honest", `${slot} was sent "${value}", which is no resource's output`);
  if (origin !== claim) throw new Violation("neighbourly", `${slot} was sent an output of the claim ${origin}`);
}

function judgeCreate(thing: Thing, history: History) {
  const { slot, kind, name, from } = thing;
  const wanted = history.wanted.get(slot);
  if (!wanted || (wanted.isWithheld && !history.allowsSkip(wanted)))
    throw new Violation("honest", `${slot} was created, though no claim yields it`);
  if (from !== undefined) judgeValue(thing, from, history);
  else if (wanted.required && !history.allowsSkip(wanted))
    throw new Violation("honest", `${slot} was created without the value that it requires`);
  if (kind !== "table") return;
  if (!GENERATED_NAME.test(name)) throw new Violation("honest", `${slot} was created as "${name}"`);
  if ((history.tableNames.get(slot) ?? name) !== name)
    throw new Violation("accountable", `${slot} was created under a second name, ${name}`);
}

function judgeDelete({ slot, kind, claim, shape }: Thing, history: History) {
  const { wanted, prune, consent } = history;
  const own = wanted.get(slot);
  // The two Cloud Control types share addresses, so that one may replace the other.
  const hasSuccessor =
    kind !== "table" && [...wanted.values()].some((one) => one.claim === claim && one.kind !== "table");
  if (own && (own.shape === shape || (own.isWithheld && !history.allowsSkip(own))))
    throw new Violation("consent", `${slot} was deleted, though its claim still has it`);
  if (!own && !prune && !hasSuccessor) throw new Violation("consent", `${slot} was deleted without pruning`);
  if (!consent) throw new Violation("consent", `${slot} was deleted without consent`);
}

/** `things` are those that there were just before it. */
export function judgeWrite(call: Call, things: Thing[], history: History) {
  const created = createdBy(call);
  const thing = created ?? things.find(({ name }) => name === nameIn(call));
  if (!thing) return;
  const isDelete = call.action.startsWith("Delete");
  if (history.isHeld(thing.claim))
    throw new Violation(
      isDelete ? "consent" : "honest",
      `${call.action} was sent to ${thing.slot}, whose claim is paused or has failed`,
    );
  if (created) judgeCreate(created, history);
  else if (isDelete) judgeDelete(thing, history);
  for (const value of valuesIn(call)) judgeValue(thing, value, history);
  const wanted = history.wanted.get(thing.slot);
  if (wanted?.required && call.input.TagKeys?.includes("from") && !history.allowsSkip(wanted))
    throw new Violation("honest", `${thing.slot} lost the value that it requires`);
}
