import { type Command, InvalidArgumentError, Option } from "commander";
import { SECOND } from "../model/clock.ts";
import { parseDuration } from "../model/duration.ts";
import type { Listen } from "../operator/monitoring/probes.ts";
import type { DeletionLimitSetting } from "../operator/settings.ts";
import { finish } from "./finish.ts";
import { duration, namespaceName, repeated, withCluster, withEngine, withIdentity } from "./flags.ts";
import type { OperatorOptions } from "./options.ts";

function brake(value: string): DeletionLimitSetting | "off" {
  const [, deletions, period = ""] = /^(\d+)\/(.+)$/.exec(value) ?? [];
  const window = parseDuration(period);
  if (value === "off") return value;
  if (window) return { deletions: Number(deletions), window };
  throw new InvalidArgumentError("Give COUNT/DURATION, such as 5/10m, or off.");
}

function listen(value: string): Listen {
  const [, host, port] = /^\[?(.*?)\]?:(\d{1,5})$/.exec(value) ?? [];
  if (Number(port) <= 65535) return { host: host || "0.0.0.0", port: Number(port) };
  throw new InvalidArgumentError("Give HOST:PORT, such as 0.0.0.0:8080.");
}

function leaseDuration(value: string): number {
  if (duration(value) >= 3 * SECOND) return duration(value);
  throw new InvalidArgumentError("Give at least 3s.");
}

export function addOperatorCommand(program: Command): void {
  const command = program
    .command("operator")
    .description("keep AWS matching the objects in a Kubernetes cluster; logs JSON lines")
    .option("--namespace <name>", "only the objects in this namespace; repeatable", (name, earlier?: string[]) =>
      repeated(namespaceName(name), earlier),
    )
    .option("--selector <labels>", "only the objects with these labels, such as account=prod")
    .addOption(
      new Option("--shard-by <unit>", "let the replicas divide the objects, in place of electing one leader").choices([
        "account",
      ]),
    )
    .option(
      "--serve <name>",
      "serve this group or kind of Crossplane's too, in its provider's place; repeatable, takes *",
      repeated,
    )
    .option(
      "--read-group <group>",
      "let references read Crossplane's Keys or Roles in this group; repeatable",
      repeated,
    )
    .option("--workspaces", "run Workspaces, and so their authors' code, as the operator")
    .option("--poll <duration>", "how often to check each resource (default: 10m)", duration)
    .option(
      "--deletion-brake <count/duration>",
      "hold further deletions of data for approval, or off (default: 5/10m)",
      brake,
    )
    .option("--lease-duration <duration>", "how long a dead leader is waited for (default: 30s)", leaseDuration)
    .option("--listen <host:port>", "for /healthz, /readyz and /metrics (default: 127.0.0.1:8080)", listen);
  withEngine(withIdentity(withCluster(command).optionsGroup("Common options:"))).action((options: OperatorOptions) =>
    finish(options, async () => (await import("./commands/operator.ts")).runOperator(options)),
  );
}
