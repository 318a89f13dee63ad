const formatter = (options) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (moment) => format.format(new Date(moment));
};

export const time = formatter({ timeStyle: "short" });
export const date = formatter({ dateStyle: "medium" });
export const dateTime = formatter({ dateStyle: "medium", timeStyle: "short" });

export const number = (value, digits = 0) =>
  value
    .toLocaleString(undefined, {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
      signDisplay: "negative",
    })
    .replace("-", "−");

export const percent = (share) => share.toLocaleString(undefined, { style: "percent", maximumSignificantDigits: 2 });
export const seconds = (value) => `${number(value, value < 10 && value > 0 ? 1 : 0)} s`;
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

/** Scores get a second decimal only where one would make them look equal to the threshold. */
export function score(value, beside) {
  return number(value, beside != null && value.toFixed(1) === beside.toFixed(1) ? 2 : 1);
}

export const callName = (call) => call.reference?.trim() || `Call ${call.call_id.slice(0, 13)}`;
export const callerName = (pseudonym) => `Patient ${pseudonym.slice(0, 6)}`;
