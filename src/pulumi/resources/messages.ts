// The engine's messages, with Pulumi's names for properties. Its remedies are worded in ../wording.ts.

import type { TypeSchema } from "../../kinds/cloudcontrol/schema/type-schema.ts";
import { describeProblems, type Outcome } from "../../model/outcome.ts";
import { Redactor } from "../../model/redaction/redactor.ts";
import type { Problem } from "../../model/step.ts";
import { fieldToPulumi } from "../names/index.ts";
import type { PropertyValue } from "../values.ts";
import type { Subject } from "./declaration.ts";
import { secretsIn } from "./values.ts";

const FIELD = /(?<![\w:/"'-])(?:desiredState\.)?([A-Z]\w*)((?:\.\w+|\[[^\]]*\])*)(?!\w|:\S)/g;

/** For evenkeel's own text. A message from AWS keeps AWS's names. */
export function withPulumiNames(schema: TypeSchema, text: string): string {
  return text.replace(FIELD, (whole, name: string, rest: string) =>
    schema.root.propertyNames.includes(name) ? fieldToPulumi(schema, name + rest) : whole,
  );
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
    await session.host.log(severity, call.urn, this.redacted(text)).catch(() => undefined);
  }

  describe(problems: readonly Problem[]): string {
    const { schema, call } = this.#subject;
    const worded = problems.map(({ cause, remedy }) => ({
      cause: /^[A-Z]\w+: /.test(cause) ? cause : withPulumiNames(schema, cause),
      remedy: remedy && withPulumiNames(schema, remedy).replace(/\bURN\b/, () => `'${call.urn}'`),
    }));
    return this.redacted(describeProblems(worded));
  }

  /** Why a call has not settled. */
  failure(outcome: Outcome | undefined, signal: AbortSignal): string {
    const problems = outcome && "problems" in outcome ? outcome.problems : [];
    if (!signal.aborted && problems.length > 0) return this.describe(problems);
    const ending = signal.aborted
      ? signal.reason === "timeout"
        ? "It reached its custom timeout"
        : "It was cancelled"
      : "It gave up";
    const cause = outcome?.type === "waiting" ? `${ending} while waiting for ${outcome.reason}` : ending;
    return this.describe([{ cause, remedy: 'The next "pulumi up" goes on from here.' }, ...problems]);
  }

  redacted(text: string): string {
    return this.#redactor.redact(text, "[secret]");
  }
}
