// Provider-backed kinds against moto, behind a gateway that logs the calls.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startGateway } from "../test/provider/support/gateway.ts";
import { hasPrograms, providerBinary, startMoto } from "../test/provider/support/moto.ts";
import { loopbackEnvironment } from "../test/support/programs.ts";
import type { CallLog, Command } from "./measure.ts";
import { PROGRAM } from "./processes.ts";

const Statement = [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }];
export const TRUST = JSON.stringify({ Version: "2012-10-17", Statement }, null, 2);

export function manifestOf(kind: string, name: string, forProvider: object): object {
  const [group, type] = kind.split(".");
  return { apiVersion: `${group}.aws.upbound.io/v1beta1`, kind: type, metadata: { name }, spec: { forProvider } };
}

export async function withMoto(work: (endpoint: string, log: CallLog) => Promise<void>): Promise<void> {
  if (!hasPrograms) throw new Error("This needs micromamba on PATH, to install OpenTofu and moto.");
  const moto = await startMoto();
  const gateway = await startGateway(moto.url);
  const calls: { at: number; service: string; input: Record<string, unknown> }[] = [];
  gateway.faults.add(({ service }) => void calls.push({ at: Date.now(), service, input: {} }));
  try {
    await work(gateway.url, { calls: async () => calls });
  } finally {
    gateway.stop();
    await moto.stop();
  }
}

/** Writes the manifests to a new folder, and returns a function that makes the commands to run there. */
export function projectOf(
  scratch: string,
  endpoint: string,
  manifests: readonly object[],
): (...args: string[]) => Command {
  const cwd = mkdtempSync(join(scratch, "evenkeel-"));
  writeFileSync(join(cwd, "estate.yaml"), manifests.map((manifest) => JSON.stringify(manifest)).join("\n---\n"));
  const env = loopbackEnvironment({
    AWS_ENDPOINT_URL: endpoint,
    XDG_CACHE_HOME: cwd,
    EVENKEEL_AWS_PROVIDER: providerBinary(),
  });
  return (...args) => ({
    program: process.execPath,
    args: [PROGRAM, ...args, "-f", "estate.yaml", "--serve", "*"],
    cwd,
    env,
  });
}
