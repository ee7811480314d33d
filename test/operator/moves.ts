import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, type TestContext } from "vitest";
import { OWNER_TAG } from "../../src/model/kind.ts";
import { exportOf } from "../../src/stores/transfer.ts";
import { codeBlocksOf, read } from "../docs/markdown.ts";
import { CliFolder, eventually } from "../support/cli.ts";
import { REGION, Rig } from "../support/rig.ts";
import { HOLD, linesOf, TOFU, prefix as tofu, traced } from "../workspace/setup.ts";
import { LONG_LEASE, WORKSPACES } from "./deletions.ts";
import { isSettled, object, type SetupOf } from "./setup.ts";

const PAGE = read("docs/how-to/move-to-the-operator.md");

/** A person who has only the Roles in the reference. */
async function personOf(test: TestContext, { cluster, namespace, environment }) {
  const { text } = codeBlocksOf(read("docs/reference/operator.md")).find((block) => block.text.includes("kind: Role"));
  await cluster.kubectl(["apply", "-f", "-"], text.replaceAll("namespace: shop", `namespace: ${namespace}`));
  await cluster.kubectl(["create", "serviceaccount", "ann", "-n", namespace]);
  for (const where of ["evenkeel-system", namespace]) {
    const binding = ["--role=evenkeel-records", `--serviceaccount=${namespace}:ann`];
    await cluster.kubectl(["create", "rolebinding", `ann-${namespace}`, "-n", where, ...binding]);
  }
  const cli = new CliFolder(test, environment.AWS_ENDPOINT_URL);
  cli.environment.KUBECONFIG = await cluster.kubeconfigFor(namespace, "ann");
  return cli;
}

export function describeMoves(setupOf: SetupOf) {
  describe("resources move", () => {
    it("a service goes to the operator and back as the guide says, and nothing is created or deleted", async (test) => {
      // On a virtual clock, the first apply takes no time.
      const [rig, service] = [new Rig(), read("test/operator/service.yaml")];
      await rig.settle(service);
      const setup = await setupOf(test, { rateLimits: false, world: rig.sandbox.snapshot() });
      const { cluster, namespace, sandbox } = setup;
      const limits = ["dynamodb", "cloudcontrol", "application-autoscaling"].flatMap((one) => [
        "--rate-limit",
        `${one}=200/s`,
      ]);
      const operator = setup.start([...LONG_LEASE, ...limits]);
      const cli = await personOf(test, setup);
      const infra = join(cli.folder, "infra");
      mkdirSync(infra);
      cli.write("infra/service.yaml", service);
      cli.write("applied.json", JSON.stringify(exportOf({ stackId: "stack-a", records: rig.store.records() })));
      const follow = async (heading: string) => {
        const section = PAGE.split(/^## /m).find((text) => text.startsWith(`${heading}\n`));
        const printed: string[] = [];
        for (const line of codeBlocksOf(section).flatMap(({ text }) => text.trim().split("\n"))) {
          const [program, ...args] = line.trim().replace("shop", namespace).replace("infra/", infra).split(" ");
          // The other tests' records share the operator's namespace, and must stay.
          const isBack = args[1] === "import" && !args.includes("--cluster");
          const more = isBack
            ? ["-f", infra, "--namespace", namespace]
            : ["plan", "apply"].includes(args[0])
              ? limits
              : [];
          printed.push(program === "kubectl" ? await cluster.kubectl(args) : (await cli.ok(...args, ...more)).stdout);
        }
        return printed;
      };
      const owners = () => {
        const tags = JSON.stringify([sandbox.cloudResources(), sandbox.tables(), sandbox.scalableTargets()]);
        return new Set(
          [...tags.matchAll(/evenkeel\.dev\/owner"(?::|,"Value":)"([\w-]+)\//g)].map(([, stack]) => stack),
        );
      };
      // Cluster-scoped objects are other tests'.
      const objects = async () =>
        JSON.parse(await setup.kubectl("get evenkeel -o json")).items.filter(({ metadata }) => metadata.namespace);
      const contents = () =>
        JSON.stringify(sandbox.cloudResources().map(({ properties }) => properties)).replace(/"[\w-]+\/\w{16}"/g, "");

      await cli.ok("state", "import", "applied.json");
      const [made, before, first] = [sandbox.calls.length, contents(), owners()];
      const { stack } = await operator.logs("started");
      const [, , plan] = await follow("Move to the operator");
      expect(plan).not.toMatch(/CreateResource|CreateTable|Delete/);
      await eventually(async () => expect((await objects()).filter(isSettled)).toHaveLength(12));
      expect(owners()).toEqual(new Set([stack]));
      const refusals = await Promise.all([
        cli.exits(1, "destroy", "--yes"),
        cli.exits(1, "plan", "-f", infra),
        cli.ok("status"),
      ]);
      for (const { stderr } of refusals)
        expect(stderr).toContain(`moved to the operator in evenkeel-system at ${cluster.url}`);

      const role = JSON.parse((await cli.ok("describe", "--cluster", `${namespace}/orders-role`, "--json")).stdout);
      expect(role.status.atProvider.id).toBe("orders-fn");

      await follow("Move back");
      expect([owners(), contents(), await objects()]).toEqual([first, before, []]);
      const writes = sandbox.calls.slice(made).filter(({ write }) => write);
      expect(new Set(writes.map(({ action }) => action))).toEqual(new Set(["TagResource", "UpdateResource"]));
      expect(
        writes.filter(
          ({ input }) => !JSON.stringify(input).includes(OWNER_TAG) && !/"\/Tags/.test(input.PatchDocument),
        ),
      ).toEqual([]);
    });

    it("a plain export and import move a key there and back, and restore the operator's records", async (test) => {
      const setup = await setupOf(test);
      const { cluster, namespace, sandbox } = setup;
      // An operator of its own, since a plain move back takes all its records.
      const home = ["--operator-namespace", namespace];
      const operator = setup.start([...LONG_LEASE, "--kubeconfig", cluster.kubeconfig, ...home]);
      const cli = new CliFolder(test, setup.environment.AWS_ENDPOINT_URL);
      const config = readFileSync(cluster.kubeconfig, "utf8");
      cli.write("kubeconfig", config.replace(/(namespace"?: ?"?)default/, `$1${namespace}`));
      const reach = ["--kubeconfig", "kubeconfig", ...home];
      const key = object("cloudcontrol", "Resource", "key", {
        region: REGION,
        typeName: "AWS::KMS::Key",
        desiredState: {},
      });
      cli.declare(key);
      await Promise.all([cli.apply("--state", "old.db"), operator.logs("started")]);

      await cli.ok("state", "export", "--state", "old.db", "-o", "move.json");
      await cli.ok("state", "import", "move.json", "--cluster", ...reach);
      await setup.apply(key);
      await setup.settled("key", "cloudcontrol/resources");
      const [destroyed, copied, { stdout }] = await Promise.all([
        cli.exits(1, "destroy", "--yes", "--state", "old.db"),
        cli.exits(1, "state", "import", "move.json", "--state", "copy.db"),
        cli.ok("state", "export", "--cluster", ...reach),
      ]);
      for (const { stderr } of [destroyed, copied]) expect(stderr).toContain("moved to the operator");
      expect(JSON.parse(stdout).format).toBe(1);

      const piped = async (...flags: string[]) => cli.start(["state", "import", "-", ...flags], stdout).ended;
      expect((await piped("--cluster", ...reach)).stdout).toContain("1 were not needed");
      expect(await piped("--state", "new.db")).toMatchObject({ code: 0 });
      await cli.apply("--state", "new.db", "--prune");
      await setup.remove("key", "cloudcontrol/resources");
      await setup.gone("key", "cloudcontrol/resources");
      expect([setup.writes(), sandbox.cloudResources().length]).toEqual([
        ["CreateResource", "UpdateResource", "UpdateResource"],
        1,
      ]);
    });

    it.skipIf(!tofu)("a Workspace keeps its state, and is not taken from a run", async (test) => {
      const setup = await setupOf(test);
      const trace = join(setup.folder, "trace");
      setup.environment.TRACE = trace;
      const operator = setup.start([...LONG_LEASE, "--workspaces", "--tofu-binary", TOFU]);
      const cli = await personOf(test, setup);
      cli.environment.TRACE = trace;
      const app = (module: string) => object("tf", "Workspace", "app", { source: "Inline", module });
      const address = `workspace/${setup.namespace}/app`;
      cli.declare(app(traced("a")));
      await Promise.all([cli.apply("--tofu-binary", TOFU), operator.logs("started")]);
      const { stdout } = await cli.ok("state", "export", "-n", setup.namespace);
      expect((await cli.start(["state", "import", "-", "--cluster"], stdout).ended).code).toBe(0);

      await setup.apply(app(traced("a") + traced("b", HOLD)));
      await eventually(() => expect(linesOf(trace)).toEqual(["+a", "+b"]));
      expect((await cli.exits(1, "forget", "--cluster", address)).stderr).toContain("has not been seen to end");
      cpSync(trace, `${trace}.go`);
      await setup.settled("app", WORKSPACES);
      const [, kept] = /the Secret evenkeel-system\/([\w-]+)/.exec(
        (await cli.ok("forget", "--cluster", address)).stdout,
      );
      await setup.says("app", "its record was forgotten", WORKSPACES);
      await setup.remove("app", WORKSPACES);
      await setup.gone("app", WORKSPACES);
      const { status } = await setup.cluster.request("GET", `/api/v1/namespaces/evenkeel-system/secrets/${kept}`);
      expect([status, readFileSync(trace, "utf8")]).toEqual([200, "+a\n+b\n"]);
    });
  });
}
