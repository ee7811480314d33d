import { existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { Failure } from "../../../model/failure.ts";
import { readIfThere } from "../state/state-file.ts";
import { type Command, capture, describeTimeout, TIMEOUT_REMEDY } from "../tofu/child.ts";
import { findProgram } from "../tofu/environment.ts";
import type { GitSource } from "./git-source.ts";

/** Leaves out `ext`, which runs a command. */
const PROTOCOLS = "https:http:ssh:git:file";

type CommandContext = Omit<Command, "program" | "args">;

function gitCommand(context: CommandContext, args: readonly string[]): Command {
  const program = findProgram("git", context.env);
  if (!program)
    throw new Failure({
      class: "permanent",
      message: "git is not on PATH",
      remedy: "Install it: a Remote module needs it.",
    });
  const inherited = Object.entries(context.env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE)$/.test(name));
  const env = { ...Object.fromEntries(inherited), GIT_ALLOW_PROTOCOL: context.env.GIT_ALLOW_PROTOCOL ?? PROTOCOLS };
  return { ...context, env, program, args };
}

function gitFor(
  url: string,
  context: CommandContext,
  scrub: (text: string) => string,
): (...args: string[]) => Promise<string> {
  return async (...args) => {
    const { code, stdout, stderr, timedOutAfter } = await capture(gitCommand(context, args));
    if (code === 0) return stdout.trim();
    if (context.signal.aborted) throw new Failure({ class: "busy", message: "git was interrupted" });
    const reason = timedOutAfter === undefined ? stderr.replace(/\s+/g, " ").trim() : describeTimeout(timedOutAfter);
    throw new Failure({
      class: "permanent",
      message: scrub(`Cannot fetch ${url}: ${reason}`),
      remedy: timedOutAfter === undefined ? "Check the URL, the ref and the credentials." : TIMEOUT_REMEDY,
    });
  };
}

/** The files of certificates that git's own configuration names, for any host. */
export async function configuredCaFiles(context: CommandContext): Promise<string[]> {
  if (!findProgram("git", context.env)) return [];
  const args = ["config", "--type=path", "--get-regexp", "^http\\..*sslcainfo$"];
  const { stdout } = await capture(gitCommand(context, args));
  return [...stdout.matchAll(/^\S+ (.+)$/gm)].map(([, file = ""]) => file);
}

/** Puts a file of the folder back as it was committed, and returns its text. Undefined if the repository has no such file. */
export async function restoreFile(
  { url }: GitSource,
  name: string,
  context: CommandContext,
  scrub: (text: string) => string,
): Promise<string | undefined> {
  const git = gitFor(url, context, scrub);
  if ((await git("ls-files", "--", name)) === "") return undefined;
  await git("checkout-index", "--force", "--", name);
  return readIfThere(join(context.cwd, name));
}

/** Checks out a ref of a repository, and returns the commit. Files that the module wrote there stay. */
export async function checkOut(
  { url: given, ref = "HEAD" }: GitSource,
  context: CommandContext,
  scrub: (text: string) => string,
): Promise<string> {
  const git = gitFor(given, context, scrub);
  const url = given.startsWith(".") ? resolve(given) : given;
  await git("init", "--quiet");
  // A kill may have left these, and nothing else uses this repository.
  for (const lock of ["index.lock", "shallow.lock"]) rmSync(join(context.cwd, ".git", lock), { force: true });
  // A server gives out a commit by a short id only with its whole history.
  const target = await git("fetch", "--quiet", "--depth=1", "--", url, ref).then(
    () => "FETCH_HEAD",
    async (error: unknown) => {
      const hasTimedOut = error instanceof Failure && error.details.remedy === TIMEOUT_REMEDY;
      if (hasTimedOut || !/^[\da-f]{7,40}$/.test(ref)) throw error;
      await git("fetch", "--quiet", "--depth=2147483647", "--", url, "+refs/*:refs/fetched/*");
      return ref;
    },
  );
  await git("checkout", "--quiet", "--force", "--detach", target, "--");
  if (existsSync(join(context.cwd, ".gitmodules"))) {
    await git("config", "remote.origin.url", url);
    await git("submodule", "update", "--quiet", "--init", "--recursive");
  }
  return git("rev-parse", "HEAD");
}
