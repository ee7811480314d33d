import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { loopbackEnvironment } from "../test/support/programs.ts";
import { PROGRAM, peakMemoryOf } from "./processes.ts";

export interface OperatorProcess {
  /** The events that it has logged as warnings or errors. */
  readonly warnings: readonly string[];
  /** Resolves once the samples that match add up to this much. */
  until(samples: RegExp, least: number): Promise<void>;
  peakMebibytes(): number;
  stop(): Promise<void>;
}

/** The sum of the Prometheus samples whose lines match. */
export function sumOf(metrics: string, samples: RegExp): number {
  const lines = metrics.split("\n").filter((line) => !line.startsWith("#") && samples.test(line));
  return lines.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}

export async function startOperator(
  kubeconfig: string,
  endpoint: string,
  pollSeconds: number,
): Promise<OperatorProcess> {
  const env = loopbackEnvironment({ AWS_ENDPOINT_URL: endpoint, KUBECONFIG: kubeconfig });
  const flags = ["--listen", "127.0.0.1:0", "--poll", `${pollSeconds}s`, "--operator-namespace", "default"];
  const child = spawn(process.execPath, [PROGRAM, "operator", ...flags], { env, stdio: ["ignore", "ignore", "pipe"] });
  process.on("exit", () => child.kill("SIGKILL"));
  const lines = createInterface({ input: child.stderr });
  const { url } = JSON.parse((await once(lines, "line"))[0]);
  const warnings: string[] = [];
  lines.on("line", (line) => {
    if (line.includes('"level":"info"')) return;
    warnings.push(/"event":"([^"]*)"/.exec(line)?.[1] ?? line);
    console.error(line);
  });
  const metrics = (): Promise<string> =>
    fetch(`${url}/metrics`).then(
      (reply) => reply.text(),
      () => "",
    );
  return {
    warnings,
    until: async (samples, least) => {
      while (sumOf(await metrics(), samples) < least) {
        if (child.exitCode !== null || child.signalCode !== null) throw new Error("The operator has ended.");
        await sleep(5000);
      }
    },
    peakMebibytes: () => Math.round(peakMemoryOf(child.pid)),
    stop: async () => {
      child.kill();
      await once(child, "close");
    },
  };
}
