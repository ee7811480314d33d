// A no-change plan of IAM roles beside OpenTofu's. Both use the same provider binary, against moto.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startGateway } from "../test/provider/support/gateway.ts";
import { providerBinary, startMoto } from "../test/provider/support/moto.ts";
import { prefix } from "../test/support/opentofu.ts";
import { loopbackEnvironment } from "../test/support/programs.ts";
import { namesOf, openTofuWith } from "./contenders.ts";
import { type Command, type Measurement, measure, mediansOf } from "./measure.ts";
import { PROGRAM } from "./processes.ts";

const ROLES = 200;
const RUNS = 5;
const Statement = [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }];
const TRUST = JSON.stringify({ Version: "2012-10-17", Statement }, null, 2);

export async function reportRoles(scratch: string): Promise<void> {
  if (!prefix) throw new Error("This needs micromamba on PATH, to install OpenTofu and moto.");
  const moto = await startMoto();
  const counter = await startGateway(moto.url);
  try {
    const names = namesOf("role", ROLES);
    const cwd = mkdtempSync(join(scratch, "evenkeel-"));
    const roles = names.map((name) => ({
      apiVersion: "iam.aws.upbound.io/v1beta1",
      kind: "Role",
      metadata: { name },
      spec: { forProvider: { assumeRolePolicy: TRUST, tags: { team: "shop" } } },
    }));
    writeFileSync(join(cwd, "roles.yaml"), roles.map((role) => JSON.stringify(role)).join("\n---\n"));
    const evenkeel = (...args: string[]): Command => ({
      program: process.execPath,
      args: [
        PROGRAM,
        ...args,
        "-f",
        "roles.yaml",
        "--serve",
        "iam.aws.upbound.io",
        "--parallel",
        "10",
        "--aws-provider",
        providerBinary(),
      ],
      cwd,
      env: loopbackEnvironment({ AWS_ENDPOINT_URL: counter.url, XDG_CACHE_HOME: cwd }),
    });
    const tofu = openTofuWith({ scratch, endpoint: counter.url, names }, prefix, true, "aws_iam_role", {
      assume_role_policy: TRUST,
      tags: { team: "shop" },
    });
    for (const command of [evenkeel("apply", "--yes"), tofu.init, tofu.apply]) await measure(command);

    const contenders = { evenkeel: evenkeel("plan", "--detailed-exitcode"), OpenTofu: tofu.plan };
    const runs = new Map(Object.keys(contenders).map((name) => [name, [] as Measurement[]]));
    const calls = new Map<string, number>();
    for (let run = 0; run < RUNS; run++)
      for (const [name, command] of Object.entries(contenders)) {
        const before = counter.calls.length;
        runs.get(name)?.push(await measure(command));
        calls.set(name, counter.calls.length - before);
      }
    const [ours, theirs] = [...runs].map(([name, measured]) => {
      const { seconds, mebibytes } = mediansOf(measured);
      console.log(
        `No-change plan, ${ROLES} roles, ${name}: ${seconds.toFixed(2)} s, ${Math.round(mebibytes)} MiB, ${calls.get(name)} calls`,
      );
      return { seconds, mebibytes };
    });
    if (ours && theirs)
      console.log(
        `  ${(theirs.seconds / ours.seconds).toFixed(1)} times faster, in ${(ours.mebibytes / theirs.mebibytes).toFixed(2)} of the memory`,
      );
  } finally {
    counter.stop();
    await moto.stop();
  }
}
