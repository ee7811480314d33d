import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { prefix as openTofu } from "../../support/opentofu.ts";
import { unusedPort } from "../../support/ports.ts";
import { findPrograms, loopbackEnvironment } from "../../support/programs.ts";

const prefix = await findPrograms("moto", ["moto=5.1.22"]);

/** False if moto or the provider could not be installed. */
export const hasPrograms = prefix !== undefined && openTofu !== undefined;

/** Shared by all tests, so that the provider is asked for its schema once. It suits XDG_CACHE_HOME. */
export const CACHE_HOME = fileURLToPath(new URL("../../../.tools/cache", import.meta.url));

export function providerBinary(): string {
  const plugins = join(openTofu ?? "", "plugins");
  const files = readdirSync(plugins, { recursive: true, encoding: "utf8" });
  return join(plugins, files.find((path) => /terraform-provider-aws_v/.test(path)) ?? "");
}

export async function startMoto(environment: Record<string, string> = {}) {
  const port = await unusedPort();
  const url = `http://127.0.0.1:${port}`;
  const bin = join(prefix ?? "", "bin");
  const args = [join(bin, "moto_server"), "-H", "127.0.0.1", "-p", String(port)];
  const env = loopbackEnvironment({ MOTO_EC2_LOAD_DEFAULT_AMIS: "false", ...environment });
  const server = spawn(join(bin, "python"), args, { env, stdio: "ignore" });
  const ended = once(server, "exit");
  const answers = () =>
    fetch(`${url}/moto-api/data.json`).then(
      (reply) => reply.text().then(() => true),
      () => false,
    );
  while (!(await answers())) {
    if (server.exitCode !== null) throw new Error("moto did not start");
    await sleep(100);
  }
  const stop = async () => {
    server.kill("SIGKILL");
    await ended;
  };
  return { url, stop };
}
