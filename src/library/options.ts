import * as z from "zod";
import { checkFunctionAddress } from "../compose/pipeline/address.ts";
import { formatDiagnostic, formatPath } from "../manifests/diagnostic.ts";
import { check } from "../manifests/schema-errors.ts";
import type { Described } from "../manifests/sources.ts";
import { parseDuration } from "../model/duration.ts";
import { UserError } from "../model/user-error.ts";
import { collect, placeIn } from "../program/collect.ts";
import { exportsOfResult } from "../program/exports.ts";
import { ProgramError } from "../program/tokens.ts";
import type { Settings } from "../stack/settings.ts";
import { STACK_NAME } from "../stores/state-url.ts";
import { EvenkeelError } from "./error.ts";
import type { ApplyOptions, StackSources, WatchOptions } from "./types.ts";

const texts = z.array(z.string());
const duration = z.string().refine((text) => (parseDuration(text) ?? 0) > 0, "must be a duration, such as 90s or 10m");
const callback = z.custom((value) => typeof value === "function", "must be a function");

const common = {
  files: texts,
  exclude: texts,
  serve: texts,
  compose: z.boolean(),
  functions: z.record(
    z.string(),
    z.string().refine((address) => !checkFunctionAddress(address), "must be HOST:PORT, such as localhost:9443"),
  ),
  program: callback,
  manifests: z.array(z.unknown()),
  kinds: z.array(z.unknown()),
  state: z.string().min(1),
  stack: z.string().regex(STACK_NAME, "may hold up to 64 letters, digits, dots, hyphens and underscores"),
  // An empty one, as from an unset variable, would mean the default account in real AWS.
  profile: z.string().min(1),
  endpointUrl: z.string().min(1),
  awsProvider: z.string().min(1),
  sandbox: z.boolean(),
  parallel: z.int().min(1),
  rateLimits: z.array(
    z.strictObject({ service: z.string(), action: z.string().optional(), perSecond: z.number().positive() }),
  ),
  ownerTag: z.boolean(),
  workspaces: z.boolean(),
  signal: z.instanceof(AbortSignal),
  onEvent: callback,
  // One object can serve for several calls, so each takes these unless MISLEADING lists them.
  adopt: texts,
  prune: z.boolean(),
  allowDestroy: texts,
  approvals: z.record(z.string(), z.string()),
  out: z.string().min(1),
  plan: z.string().min(1),
  retryNow: z.boolean(),
  allowMissingSecrets: z.boolean(),
  poll: duration,
  gracePeriod: duration,
  addresses: texts,
};
const schema = z.strictObject(common).partial();

export type CallName = "plan" | "apply" | "watch" | "destroy";

const FOR_DESTROY = { addresses: "only destroy takes it; this call acts on all that is declared" };
const FOR_APPLY = { plan: "only apply takes a saved plan, so this call would not be confined to it" };
const NOT_STANDING = "watch takes no standing consent. Give it to apply";
/** Options that a call would ignore, although its caller would rely on them. */
const MISLEADING: Record<CallName, Readonly<Record<string, string>>> = {
  plan: FOR_DESTROY,
  apply: FOR_DESTROY,
  watch: { ...FOR_DESTROY, ...FOR_APPLY, adopt: NOT_STANDING, allowDestroy: NOT_STANDING },
  destroy: FOR_APPLY,
};

/** Ends a call that is under way. */
type Fail = (error: unknown) => void;

function mistakeAt({ file, line }: Pick<Described, "file" | "line">, message: string): EvenkeelError {
  const diagnostic = { severity: "error", file, line, message } as const;
  return new EvenkeelError(formatDiagnostic(diagnostic), [diagnostic]);
}

/** A run that went on without a resource that is declared late might prune it. */
function declaredBy(program: () => unknown, fail: Fail): Promise<Described[]> {
  return collect(program, (late) =>
    fail(mistakeAt(late, "this was declared after the program had returned. Await whatever declares a resource.")),
  ).catch((error: unknown) => {
    throw error instanceof ProgramError
      ? mistakeAt(placeIn(error.stack) ?? { file: "(program)" }, error.message)
      : error;
  });
}

async function describedBy(
  { program, manifests }: StackSources,
  fail: Fail,
): Promise<Pick<Settings, "described" | "exported">> {
  if (!program && !manifests) return {};
  const given = (manifests ?? []).map((value, at) => ({ value, file: `manifests[${at}]` }));
  let returned: unknown;
  const run = async (): Promise<void> => {
    returned = await program?.();
  };
  return { described: [...given, ...(await declaredBy(run, fail))], exported: exportsOfResult(returned) };
}

/** A misspelt `sandbox` would reach real AWS, and JavaScript has no compiler to catch it. */
export async function settingsOf(name: CallName, options: ApplyOptions & WatchOptions, fail: Fail): Promise<Settings> {
  const checked = check(schema, options);
  if ("errors" in checked)
    throw new UserError(
      checked.errors.map(({ path, message }) => `${formatPath(["options", ...path])}: ${message}`).join("\n"),
    );
  for (const [key, reason] of Object.entries(MISLEADING[name]))
    if (Reflect.get(options, key) !== undefined) throw new UserError(`options.${key}: ${reason}.`);
  if (name === "apply" && options.out !== undefined && options.plan === undefined)
    throw new UserError("options.out: only plan saves a plan. To apply that file, give it as options.plan.");
  if (options.sandbox && options.endpointUrl !== undefined)
    throw new UserError("options.endpointUrl: sandbox opens no connection. Leave out one of the two.");
  const { files: file, rateLimits: rateLimit, poll, gracePeriod, approvals = {}, functions = {}, ...rest } = options;
  return {
    ...rest,
    allowMissingSecrets: name === "plan" && options.allowMissingSecrets,
    file,
    rateLimit,
    function: new Map(Object.entries(functions)),
    approve: new Map(Object.entries(approvals).map(([address, digest]) => [address, [digest]])),
    poll: poll === undefined ? undefined : parseDuration(poll),
    gracePeriod: gracePeriod === undefined ? undefined : parseDuration(gracePeriod),
    ...(await describedBy(options, fail)),
  };
}
