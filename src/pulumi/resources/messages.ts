// The engine's messages name manifests, annotations and flags, which a Pulumi user does not have.

import type { TypeSchema } from "../../kinds/cloudcontrol/schema/type-schema.ts";
import { describeProblems, type Outcome } from "../../model/outcome.ts";
import { Redactor } from "../../model/redaction/redactor.ts";
import type { Problem } from "../../model/step.ts";
import { fieldToPulumi } from "../names/index.ts";
import type { PropertyValue } from "../values.ts";
import type { Subject } from "./declaration.ts";
import { secretsIn } from "./values.ts";

const IMPORT =
  'To manage it from this stack, give it the "import" option or run "pulumi import". Otherwise choose another name.';
const REFRESH = 'Run "pulumi refresh", and then "pulumi up".';
const REPLACE = 'Undo the change, or replace it with "pulumi up --replace URN".';

/** By a problem's cause: what to say instead, and the remedy. */
const CAUSES: readonly (readonly [RegExp, string, string])[] = [
  [
    /^(.*) already exists and (was not made by this stack|belongs to stack).*/s,
    "$1 already exists, and is not this resource's",
    IMPORT,
  ],
  [/^(.*) was deleted and made again;.*/s, "$1 was deleted and made again by someone else", `${REFRESH} ${IMPORT}`],
  [/^stack \S+ has adopted (.*), as its/s, "another stack has taken over $1, as its", REFRESH],
  [/^(.*) does not exist, and managementPolicies.*/s, "$1 does not exist", REFRESH],
  [/^(.*) cannot change in place, and it cannot be replaced.*/s, "$1 cannot change in place", REPLACE],
  [
    /^consent is needed to (.*)/s,
    "the preview did not show that it would have to $1",
    `To see and confirm that: ${REFRESH}`,
  ],
  [
    /^(.*which has no owner tag|.*may be someone else's)$/s,
    "$1",
    'If it is yours, give it the "import" option. If not, run "evenkeel forget ADDRESS".',
  ],
  [/^Another object in this stack/, "Another resource of this stack", IMPORT],
];

/** In the remaining remedies, in this order. */
const PHRASES: readonly (readonly [RegExp, string])[] = [
  [/Choose another name, or give its identifier in .*/, IMPORT],
  [/pass --no-owner-tag/, "set EVENKEEL_PULUMI_OWNER_TAG=false"],
  [/run again with --retry-now/, 'run "pulumi up" again'],
  [/[Dd]estroy (it|the resource|this one) and apply again/, 'run "pulumi up --replace URN"'],
  [/, pass --profile, or try it without AWS: --sandbox/, ", or aws-native:profile"],
  [/--profile/, "aws-native:profile"],
  [/--endpoint-url/, "aws-native:endpoints"],
  [/apply the manifest/, 'run "pulumi up"'],
  [/If it really has none, adopt it .*/, 'If it really has none, delete it by other means, and run "pulumi refresh".'],
  [/, or forget \S+?(?=\.?$| and)/, ""],
  [/then forget it/, 'then run "pulumi state delete URN"'],
  [/\bmanifest/g, "program"],
];

const FIELD = /(?<![\w:/"'-])(?:desiredState\.)?([A-Z]\w*)((?:\.\w+|\[[^\]]*\])*)(?![\w:])/g;

/** For evenkeel's own text. A message from AWS keeps AWS's names. */
export function withPulumiNames(schema: TypeSchema, text: string): string {
  return text.replace(FIELD, (whole, name: string, rest: string) =>
    schema.root.propertyNames.includes(name) ? fieldToPulumi(schema, name + rest) : whole,
  );
}

export function inPulumiWords({ cause, remedy }: Problem): Problem {
  const [pattern, replacement = "", instead] = CAUSES.find(([one]) => one.test(cause)) ?? [];
  if (pattern) return { cause: cause.replace(pattern, replacement), remedy: instead };
  return {
    cause: cause.replace(/\b(the|its|The|earlier|or) manifest/g, "$1 program"),
    remedy: remedy && PHRASES.reduce((text, [phrase, other]) => text.replace(phrase, other), remedy),
  };
}

/** One resource's messages, with its secrets taken out. */
export class Messages {
  readonly #subject: Subject;
  readonly #redactor = new Redactor();
  #lastProgress = "";

  constructor(subject: Subject, ...values: (PropertyValue | undefined)[]) {
    this.#subject = subject;
    for (const secret of values.flatMap(secretsIn)) this.#redactor.add(secret);
  }

  progress(text: string): void {
    if (text !== this.#lastProgress) void this.log("status", text);
    this.#lastProgress = text;
  }

  /** Pulumi would otherwise go on showing the last status. */
  async endProgress(): Promise<void> {
    if (this.#lastProgress !== "") await this.log("status", "");
  }

  /** A message that cannot be delivered must not fail the call. */
  async log(severity: "status" | "info" | "warning", text: string): Promise<void> {
    const { session, call } = this.#subject;
    await session.host.log(severity, call.urn, this.#redacted(text)).catch(() => undefined);
  }

  describe(problems: readonly Problem[], address = ""): string {
    const { schema, call } = this.#subject;
    const worded = problems.map(inPulumiWords).map(({ cause, remedy }) => ({
      cause: /^[A-Z]\w+: /.test(cause) ? cause : withPulumiNames(schema, cause),
      remedy:
        remedy &&
        withPulumiNames(schema, remedy)
          .replace(/\bURN\b/, () => `'${call.urn}'`)
          .replace("ADDRESS", address),
    }));
    return this.#redacted(describeProblems(worded));
  }

  /** Why a call has not settled. */
  failure(outcome: Outcome | undefined, signal: AbortSignal, address?: string): string {
    const problems = outcome && "problems" in outcome ? outcome.problems : [];
    if (!signal.aborted && problems.length > 0) return this.describe(problems, address);
    const ending = signal.aborted
      ? signal.reason === "timeout"
        ? "It reached its custom timeout"
        : "It was cancelled"
      : "It gave up";
    const cause = outcome?.type === "waiting" ? `${ending} while waiting for ${outcome.reason}` : ending;
    return this.describe([{ cause, remedy: 'The next "pulumi up" goes on from here.' }, ...problems], address);
  }

  #redacted(text: string): string {
    return this.#redactor.redact(text, "[secret]");
  }
}
