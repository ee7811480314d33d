import { Worker } from "node:worker_threads";
import type { Diagnostic } from "../manifests/diagnostic.ts";
import type { Described, Exported } from "../manifests/sources.ts";
import { messageOf } from "../model/user-error.ts";

export type ProgramResult =
  | { readonly described: readonly Described[]; readonly exported: readonly Exported[] }
  | { readonly failure: Diagnostic };

export function isProgram(path: string): boolean {
  return /\.[cm]?[jt]s$/.test(path);
}

/**
 * Runs a program until it has nothing left to do. It gets a thread of its own, so that each run starts afresh, and what it
 * prints cannot get into a result on standard output.
 */
export function runProgram(file: string, signal?: AbortSignal): Promise<ProgramResult> {
  const worker = new Worker(new URL("../worker.js", import.meta.url), { workerData: file, stdout: true, execArgv: [] });
  worker.stdout.on("data", (chunk: Buffer) => process.stderr.write(chunk));
  const stop = (): void => void worker.terminate();
  signal?.addEventListener("abort", stop);
  return new Promise((resolve) => {
    const failure = (message: string): ProgramResult => ({ failure: { severity: "error", file, message } });
    let result: ProgramResult | undefined;
    worker.once("message", (sent: ProgramResult) => {
      result = sent;
      if ("failure" in sent) stop();
    });
    worker.on("error", (error) => {
      result = failure(messageOf(error));
    });
    worker.on("exit", () => {
      signal?.removeEventListener("abort", stop);
      resolve(
        result ??
          failure(
            "it stopped before its end, so some resources may be missing. Look for process.exit, or a promise that never settles.",
          ),
      );
    });
  });
}
