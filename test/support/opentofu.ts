import { execFile, spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { findPrograms } from "./programs.ts";

export const prefix = await findPrograms("opentofu", ["opentofu=1.11.5", "terraform-provider-aws=6.46.0"]);

/**
 * OpenTofu in a folder, with one AWS provider that stays up. Each command would otherwise start several, which takes far
 * longer than its work.
 */
export async function startOpenTofu(cwd: string, environment: NodeJS.ProcessEnv) {
  const plugins = join(prefix ?? "", "plugins");
  const binary = readdirSync(plugins, { recursive: true, encoding: "utf8" }).find((path) =>
    /terraform-provider-aws_v/.test(path),
  );
  const provider = spawn(join(plugins, binary ?? ""), ["-debug"], {
    env: environment,
    stdio: ["ignore", "pipe", "ignore"],
  });
  let TF_REATTACH_PROVIDERS: string | undefined;
  for await (const line of createInterface({ input: provider.stdout })) {
    TF_REATTACH_PROVIDERS = /TF_REATTACH_PROVIDERS='(.*)'/.exec(line)?.[1];
    if (TF_REATTACH_PROVIDERS) break;
  }
  if (!TF_REATTACH_PROVIDERS) throw new Error("The AWS provider ended without saying where it listens.");
  provider.stdout.resume();
  const options = { cwd, env: { ...environment, TF_REATTACH_PROVIDERS }, timeout: 110_000 };
  return {
    tofu: (...args: string[]) =>
      promisify(execFile)(join(prefix ?? "", "bin", "tofu"), [...args, "-no-color", "-input=false"], options),
    stop: () => void provider.kill("SIGINT"),
  };
}
