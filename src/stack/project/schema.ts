import * as z from "zod";
import { STACK_NAME } from "../../stores/state-url.ts";

export const PROJECT_FILE_NAME = ".evenkeel.yaml";
export const PROJECT_FORMAT = 1;
const MOST_PATTERNS = 1000;

const patterns = z.array(z.string().min(1)).max(MOST_PATTERNS);

/** A pull request can edit this file, so no key may name code to run or a place to send credentials. */
export const projectSchema = z
  .strictObject({
    version: z
      .literal(PROJECT_FORMAT, `must be ${PROJECT_FORMAT}, with no quotes`)
      .describe("The format of this file. The default is 1."),
    state: z
      .string()
      .min(1)
      .describe("As --state: a .db file inside this folder, or dynamodb://TABLE/STACK?region=REGION."),
    stack: z
      .string()
      .regex(STACK_NAME, "may hold up to 64 letters, digits, dots, hyphens and underscores")
      .describe("As --stack: the stack's name in owner tags."),
    serve: patterns.describe("As --serve: API groups or kinds to serve. They take * patterns."),
    compose: z.boolean().describe("As --compose: render claims through their Compositions."),
    providerConfigs: z
      .record(z.string(), z.string().min(1))
      .describe("As --provider-config: the AWS profile to use in place of each ProviderConfig, by its name."),
    exclude: patterns.describe("As --exclude: what to leave out of folders, in gitignore syntax."),
    approvals: z
      .record(
        z.string(),
        z.string().regex(/^[\da-f]{16}$/, "expected the 16 characters of the digest that plan printed"),
      )
      .describe("As --approve: the digest that consents to one loss of data, by the resource's address."),
  })
  .partial();

export type ProjectKeys = z.infer<typeof projectSchema>;
export type ProjectKey = Exclude<keyof ProjectKeys, "version">;

export function projectJsonSchema(): object {
  return { ...z.toJSONSchema(projectSchema, { io: "input", target: "draft-07" }), title: "evenkeel project file" };
}
