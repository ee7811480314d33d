import { NUMERAL } from "../schema/coerce.ts";
import type { Shape } from "../schema/shape.ts";
import type { Scalar } from "../schema/values.ts";

/** Text that AWS stores as given, so that every character counts. */
const FREE_TEXT = /^$|(Value|Description|Comment|Text|Message)$|^(Tag)?Key$/i;
const KEYWORD = /(Protocol|Type|Engine|Mode|Window|DayOfWeek)$/;
const LOWERCASED = /(GroupName|Domain|DomainName|Identifier|(Header|QueryArgument)\/Name|Headers)$/;
const SAYS_CASELESS = /stored as a lower ?case|(not|n't) case[- ]sensitive|case[- ]insensitive/i;
const DNS_NAME = /^([\w*-]+\.)+[a-z]{2,}\.?$/i;
const INSTANT = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?$/;

/** Whether a live scalar is the declared one, in a form that AWS is known to give back. */
export function sameScalar(shape: Shape, declared: Scalar, live: Scalar): boolean {
  const [ours, theirs] = [String(declared), String(live)];
  if (ours === theirs) return true;
  const hasType = (type: string): boolean => typeof declared === type || typeof live === type || shape.types.has(type);
  if ((hasType("number") || hasType("integer")) && NUMERAL.test(ours) && NUMERAL.test(theirs)) {
    return Number(ours) === Number(theirs) && Math.abs(Number(ours)) <= Number.MAX_SAFE_INTEGER;
  }
  const differsInCase = ours.toLowerCase() === theirs.toLowerCase();
  if (differsInCase && hasType("boolean")) return true;
  if (FREE_TEXT.test(shape.name)) return false;
  if (differsInCase) return foldsCase(shape, theirs);
  return (
    ours.trimEnd() === theirs.trimEnd() ||
    endsArn(ours, theirs) ||
    endsArn(theirs, ours) ||
    (DNS_NAME.test(ours) && DNS_NAME.test(theirs) && absolute(ours) === absolute(theirs)) ||
    (INSTANT.test(ours) && INSTANT.test(theirs) && instantOf(ours) === instantOf(theirs)) ||
    (/EngineVersion$/.test(shape.name) && theirs.startsWith(`${ours}.`))
  );
}

/** A key's alias reads back as its ARN, and only KMS could say whether the two agree. */
export function isResolvedAlias(declared: Scalar, live: Scalar): boolean {
  return /^(arn:[^:]+:kms:.*:)?alias\//.test(String(declared)) && /^arn:[^:]+:kms:.*:key\//.test(String(live));
}

function foldsCase(shape: Shape, live: string): boolean {
  if (shape.keyword("enum") || KEYWORD.test(shape.name)) return true;
  if (SAYS_CASELESS.test(shape.keyword("description") ?? "")) return true;
  return live === live.toLowerCase() && (shape.is("createOnly") || LOWERCASED.test(shape.route));
}

/** Whether `arn` is the long form of `name`. A bare number would be a version, not a name. */
function endsArn(name: string, arn: string): boolean {
  if (!arn.startsWith("arn:") || name.startsWith("arn:") || /^\d*$/.test(name)) return false;
  return arn.endsWith(`:${name}`) || arn.endsWith(`/${name}`);
}

function absolute(name: string): string {
  return name.toLowerCase().replace(/\.?$/, ".");
}

function instantOf(text: string): number {
  return Date.parse(INSTANT.exec(text)?.[3] ? text : `${text}Z`);
}
