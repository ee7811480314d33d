import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, type TestContext } from "vitest";
import { serveSandbox } from "../../../src/sandbox/index.ts";
import { eventually } from "../../support/cli.ts";
import { HOME, isSettled, PROGRAM, type SetupOf } from "../setup.ts";
import { callerOf, signedBy } from "./accounts.ts";

const FAST = ["dynamodb", "cloudcontrol"].flatMap((service) => ["--rate-limit", `${service}=50/s`]);
export const SHARDED = ["--shard-by", "account"];

/** Real processes of the operator on a real API server. Each has its own endpoint, which marks its calls with its name. */
export async function processesOn(setupOf: SetupOf, test: TestContext) {
  const setup = await setupOf(test, { speed: 100 });
  const { sandbox, cluster, namespace } = setup;
  const all: (ReturnType<typeof setup.start> & { name: string })[] = [];
  const itemsOf = async (path: string) => (await cluster.request("GET", path)).body.items;
  const objectsOf = (group: string, plural: string) =>
    itemsOf(`/apis/${group}.evenkeel.dev/v1beta1/namespaces/${namespace}/${plural}`);

  /** By account, the name of the process that its Lease names. */
  async function holders(): Promise<Record<string, string | undefined>> {
    const prefix = `${(await all[0].logs("started")).lease.split("/")[1]}-account-`;
    const leases = await itemsOf(`/apis/coordination.k8s.io/v1/namespaces/${HOME}/leases`);
    const nameOf = (identity: string) =>
      all.find((one) => one.entries("leading").some((entry) => entry.identity === identity))?.name;
    const ours = leases.filter(({ metadata }) => metadata.name.startsWith(prefix) && !metadata.name.endsWith("-none"));
    return Object.fromEntries(
      ours.map(({ metadata, spec }) => [metadata.name.slice(prefix.length), nameOf(spec.holderIdentity)]),
    );
  }

  return {
    ...setup,
    holders,
    async spawn(flags: string[] = SHARDED) {
      const name = `p${all.length + 1}`;
      const receive = (request) => sandbox.receive(signedBy(name, request));
      const server = await serveSandbox({ receive } as typeof sandbox, 0);
      test.onTestFinished(() => server.close());
      const process = Object.assign(setup.start([...FAST, ...flags], undefined, { AWS_ENDPOINT_URL: server.url }), {
        name,
      });
      all.push(process);
      return process;
    },

    command: (...args: string[]) =>
      promisify(execFile)(process.execPath, [PROGRAM, ...args, "--cluster", "--operator-namespace", HOME], {
        env: { ...setup.environment, KUBECONFIG: cluster.kubeconfig },
      }),

    /** Waits until just these processes hold the accounts, in shares that differ by at most one. */
    balanced: (...processes: { name: string }[]) =>
      eventually(async () => {
        const names = Object.values(await holders());
        const shares = processes.map(({ name }) => names.filter((holder) => holder === name).length);
        expect(shares.reduce((sum, share) => sum + share)).toBe(names.length);
        expect(Math.min(...shares)).toBeGreaterThanOrEqual(Math.max(1, Math.max(...shares) - 1));
      }),

    /** Waits until every object is settled. The sandbox must then have one resource for each, and no other. */
    async expectEachMadeOnce() {
      const [tables, vpcs] = await eventually(async () => {
        const lists = await Promise.all([objectsOf("dynamodb", "tables"), objectsOf("cloudcontrol", "resources")]);
        expect(lists.flat().filter((one) => !isSettled(one))).toEqual([]);
        return lists.map((list) => list.map(({ status }) => status.atProvider.id).sort());
      });
      const made = sandbox.cloudResources().map(({ identifier }) => identifier);
      expect([setup.tableNames(), made.sort()]).toEqual([tables, vpcs]);
    },

    /**
     * Each write to AWS must come from the process that was the last to take its account, by the processes' own logs.
     * A single leader takes them all.
     */
    expectOneWriterAtATime(writes: readonly { at: number; account: string; name: string }[]) {
      const takings = all.flatMap((process) =>
        [...process.entries("account-acquired"), ...process.entries("leading").filter(({ identity }) => !identity)].map(
          ({ time, account }) => ({ at: Date.parse(time), account, name: process.name }),
        ),
      );
      takings.sort((a, b) => a.at - b.at);
      const holderAt = ({ at, account }) =>
        takings.findLast((taking) => taking.at <= at && (taking.account ?? account) === account)?.name;
      expect(writes.filter((write) => write.name !== holderAt(write))).toEqual([]);
    },

    /** Collects the writes to AWS from now on, by the wall clock, since the sandbox's own runs faster. */
    recordWrites() {
      const writes: { at: number; account: string; name: string; action: string }[] = [];
      const when = (call) => {
        if (call.write)
          writes.push({ at: Date.now(), account: call.account, name: callerOf(call), action: call.action });
        return false;
      };
      sandbox.addFault({ match: { when }, effect: "drop" });
      return writes;
    },
  };
}
