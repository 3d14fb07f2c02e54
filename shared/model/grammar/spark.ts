// The keys of an environment that say where and how its maps are run.
import { entriesOf, form, named, optional, required } from "./rule.ts";
import { choice, converted, text, wholeNumber } from "./values.ts";

/** The error does not quote the value, which may hold a password. */
const master = converted(text, (url, node) => {
  const isStandalone = /^spark:\/\/[^\s,@/]+:\d+(,[^\s,@/]+:\d+)*$/.test(url);
  if (isStandalone || !/^spark:|[@\s]|^[^/]+:\d+$/.test(url)) return url;
  throw node.fault(
    `${node.label} takes a master such as spark://host:7077, yarn or local[4], with no login.`,
  );
});

const SECRET_NAME = /(secret|password|token|(secret|access)[._]?key)$|\.account\.key\./i;
const HOLDS_LOGIN = /\/\/[^\s/@:]+:[^\s/@]+@|\b(password|pwd)=/i;

const conf = converted(entriesOf(text), (entries, node) => {
  const names = entries.map(({ name }) => name);
  const odd = names.find((name) => !/^spark\.[\w.-]+$/.test(name));
  if (odd) throw node.fault(`'${odd}' is not a Spark setting. Their names begin with 'spark.'.`);
  const secret = entries.find(({ name, value }) => SECRET_NAME.test(name) || HOLDS_LOGIN.test(value))?.name;
  if (secret)
    throw node.fault(`Secrets stay out of the project. Set '${secret}' in Spark's spark-defaults.conf.`);
  return Object.fromEntries(entries.map(({ name, value }) => [name, value]));
});

export const ENGINE_KEYS = {
  partitions: optional(
    wholeNumber("a whole number from 1 to 10000", 1, 10_000),
    "Shares the patients out among this many partitions, and maps each on its own.",
  ),
  engine: optional(choice("local", "spark"), "Where the partitions are mapped; the default is local."),
  spark: optional(
    named(
      "spark",
      form({
        master: required(master, "Spark's master, such as spark://host:7077."),
        conf: optional(conf, "Spark's settings, such as spark.cores.max."),
      }),
    ),
    "The cluster for `engine: spark`.",
  ),
};
