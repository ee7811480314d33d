import { unescape as percentDecoded } from "node:querystring";
import { isObject, leavesOf } from "../../../model/json.ts";
import { itemsIn, stringsIn } from "../tofu/hcl.ts";

/** The value of `key = value` or `key: value`, in INI, YAML and the like. */
const BARE_VALUE = /^[^=:\n]*[=:][ \t]*([^\s"{[].*)$/gm;
const LAST_WORD = /[=:][ \t]*([^\s"{[=:][^\s=:]*=*)[ \t]*$/gm;
/** In those formats a backslash may be no escape. */
const QUOTED_VALUE = /[=:][ \t]*"([^"\n]*)"/g;
const NETRC_PASSWORD = /\bpassword[ \t]+([^\s=]\S*)/g;
/** A password that was not escaped may hold `@`, so the last one ends it. */
export const URL_USER = /(?<=:\/\/)[^/\s"]+(?=@)/g;
/** Names a setting or a variable that holds a credential. */
export const CREDENTIAL_NAME =
  /^TF_TOKEN_|(password|passphrase|secret|token|conn_str|credentials|(secret|access|private|api|customer|encryption)_key)$/i;

function parsedJson(text: string): unknown {
  try {
    return /^\s*[{["]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** `USER:PASSWORD`, or a token alone, and the password by itself, each as written and decoded. */
export function credentialsOf(userInfo: string): string[] {
  if (userInfo === "git") return [];
  return [userInfo, userInfo.slice(userInfo.indexOf(":") + 1)].flatMap((part) => [part, percentDecoded(part)]);
}

export function urlCredentialsIn(text: string): string[] {
  return [...text.matchAll(URL_USER)].flatMap(([userInfo]) => credentialsOf(userInfo));
}

/** The decoded values in a secret text, whose format is not known. A value may itself be a JSON document. */
export function valuesIn(text: string): string[] {
  const json = parsedJson(text);
  const bare = [BARE_VALUE, LAST_WORD, QUOTED_VALUE, NETRC_PASSWORD].flatMap((pattern) =>
    [...text.matchAll(pattern)].flatMap(([, value = ""]) => [
      value,
      value.replace(/^'(.*)'\s*$/, "$1").replace(/,\s*$/, ""),
    ]),
  );
  const values = json === undefined ? [...stringsIn(text), ...bare] : leavesOf(json);
  const all = [text, ...values, ...values.flatMap((value) => leavesOf(parsedJson(value)))];
  return [...all, ...all.flatMap(urlCredentialsIn)];
}

/** The variables that a file of them sets. */
export function variablesIn(text: string): string[] {
  const json = parsedJson(text);
  return isObject(json) ? Object.keys(json) : itemsIn(text).map(({ name }) => name);
}

/** The credentials among settings that are not secret as a whole, such as a backend's. */
export function credentialsIn(settings: string): string[] {
  const named = itemsIn(settings).filter(({ name }) => CREDENTIAL_NAME.test(name));
  return [...named.flatMap(({ text }) => stringsIn(text)), ...stringsIn(settings).flatMap(urlCredentialsIn)];
}
