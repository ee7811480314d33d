import fc from "fast-check";
import { expect, it } from "vitest";
import { MINUTE, SECOND } from "../../../src/model/clock.ts";
import { LEASES, pathOf } from "../../../src/operator/kube/objects.ts";
import { HOME } from "../operator-rig.ts";
import { callerOf, cloudResourceIn, configsOf, tableIn, vpcIn } from "./accounts.ts";
import { type Process, ReplicaRig } from "./replica-rig.ts";
import { SHARDED } from "./rigs.ts";

// Replicas come, go and freeze at random moments, while objects are made, edited and deleted.

const SEEDED = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 3), endOnFailure: true };
const ACCOUNTS = [1, 2, 3, 4];
const KINDS = ["join", "stop", "freeze", "thaw", "single", "create", "create", "create", "edit", "edit", "delete"];
const steps = fc.array(
  fc.record({
    kind: fc.constantFrom(...KINDS),
    pick: fc.nat(11),
    pause: fc.constantFrom(0, 100, 300, 450, 700, 2 * SECOND, 6 * SECOND, 35 * SECOND),
  }),
  { minLength: 15, maxLength: 25 },
);

/** A VPC, a parameter in the next account that takes its id, and a table in a third that comes after both. */
function chain(serial: number, version: number) {
  const [vpc, parameter] = [`vpc-${serial}`, `parameter-${serial}`];
  const [first, second, third] = [0, 1, 2].map((offset) => ACCOUNTS[(serial + offset) % ACCOUNTS.length]);
  const Value = `${version} \${ref:resource/${vpc}#id}`;
  return [
    vpcIn(first, vpc),
    cloudResourceIn(second, parameter, "AWS::SSM::Parameter", { Name: parameter, Type: "String", Value }),
    tableIn(third, `table-${serial}`, { tags: { of: `\${ref:resource/${parameter}#properties.Value}` } }),
  ];
}

/** What is wrong with a write to AWS at the moment that it arrives, if anything is. */
function faultOf(rig: ReplicaRig, call): string | undefined {
  const holderOf = (name: string) => rig.kube.get(pathOf(LEASES, HOME, name))?.spec.holderIdentity ?? "";
  const holder =
    holderOf("evenkeel") === "evenkeel-shards-v1" ? holderOf(`evenkeel-account-${call.account}`) : holderOf("evenkeel");
  if (!holder.startsWith(`${callerOf(call)}_`))
    return `${callerOf(call)} sent ${call.action} while "${holder}" had the account`;
  const { Identifier: id, TypeName: type } = call.action === "DeleteResource" ? call.input : {};
  const values = type === "AWS::EC2::VPC" ? rig.sandbox.cloudResources().map(({ properties }) => properties.Value) : [];
  return values.some((value) => value?.endsWith(` ${id}`)) ? `${id} was deleted before its user` : undefined;
}

async function play(scenario): Promise<void> {
  const rig = new ReplicaRig();
  const faults: string[] = [];
  const when = (call) => faults.push(...[(call.write && faultOf(rig, call)) || []].flat()) < 0;
  rig.sandbox.addFault({ match: { when }, effect: "drop" });
  rig.replyDelay = 150;
  const [running, frozen, stopping] = [
    [rig.spawn(SHARDED), rig.spawn(SHARDED)],
    [] as Process[],
    [] as Promise<void>[],
  ];
  const chains = new Map<number, number>();
  const deleted: number[] = [];
  const takeFrom = (processes: Process[], pick: number) => processes.splice(pick % Math.max(1, processes.length), 1);
  rig.apply(...configsOf(...ACCOUNTS));
  try {
    for (const [at, { kind, pick, pause }] of scenario.entries()) {
      const serial = kind === "create" ? at : [...chains.keys()][pick % chains.size];
      if (kind === "join" || kind === "single")
        running.push(rig.spawn(kind === "join" ? SHARDED : { poll: SHARDED.poll }));
      else if (kind === "stop") stopping.push(...takeFrom(running, pick).map((one) => one.stop()));
      else if (kind === "freeze") frozen.push(...takeFrom(running, pick).filter((one) => one.freeze()));
      else if (kind === "thaw") running.push(...takeFrom(frozen, pick).filter((one) => one.thaw()));
      else if (kind === "delete" && chains.delete(serial)) {
        rig.remove(...chain(serial, 0));
        deleted.push(serial);
      } else if (serial !== undefined) {
        chains.set(serial, at);
        rig.apply(...chain(serial, at));
      }
      await rig.wait(pause);
    }
    rig.spawn(SHARDED);
    const [kept, gone] = [
      [...chains].flatMap(([serial, at]) => chain(serial, at)),
      deleted.flatMap((serial) => chain(serial, 0)),
    ];
    const unfinished = () => [
      ...kept.filter((one) => rig.stateOf(one) !== "settled"),
      ...gone.filter((one) => rig.stateOf(one) !== "gone"),
    ];
    for (let minutes = 0; minutes < 2 || (minutes < 30 && unfinished().length > 0); minutes++) await rig.wait(MINUTE);
    expect(faults).toEqual([]);
    expect(unfinished().map((one) => `${one.metadata.name}: ${rig.stateOf(one)}`)).toEqual([]);
    const wanted = [...chains].map(([serial, at]) => `${at} ${rig.get(chain(serial, at)[0]).status.atProvider.id}`);
    expect(
      rig.sandbox
        .tables()
        .map(({ tags }) => tags.of)
        .sort(),
    ).toEqual(wanted.sort());
    expect(rig.sandbox.cloudResources()).toHaveLength(2 * chains.size);
  } finally {
    await Promise.all([rig.stop(), ...stopping]);
  }
}

it("whatever happens to the replicas, only an account's holder writes to it, and each resource is made once", async () => {
  await fc.assert(fc.asyncProperty(steps, play), SEEDED);
});
