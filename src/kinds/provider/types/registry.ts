import type { TypeRules } from "./rules.ts";

const NAMES: Readonly<Record<string, string>> = { aws_iam_role: "name", aws_s3_bucket: "bucket" };

export function rulesOf(typeName: string): TypeRules {
  const nameArgument = NAMES[typeName];
  return {
    nameArgument,
    completeArguments: (declared, { externalName, objectName }) =>
      nameArgument ? { ...declared, [nameArgument]: externalName ?? objectName } : declared,
    keyOf: (declared) => nameArgument && String(declared[nameArgument]),
    locate: (declared, externalName) => {
      const id = nameArgument ? declared[nameArgument] : externalName;
      return id === undefined ? undefined : { id };
    },
    locateFound: (arn) => [{ id: arn.replace(/.*[:/]/, "") }, { id: arn }],
    externalNameOf: (state) => String(state.id),
  };
}
