const WITH_PASSWORD = /^([a-z]+:\/\/[^:/?]*):[^/?]*@/i;

/** The same URL, fit to be shown. Anything else, such as a path, is given back as it is. */
export function withoutPassword(db: string): string {
  const [, address, query = ''] = /^([a-z]+:\/\/[^?]*)\??(.*)$/is.exec(db) ?? [];
  if (address === undefined) return db;
  const kept = query.split('&').filter((pair) => pair !== '' && !/password/i.test(nameOf(pair)));
  return `${address.replace(WITH_PASSWORD, '$1@')}${kept.length > 0 ? '?' : ''}${kept.join('&')}`;
}

/** For a message that may quote a URL which was typed in the wrong place, and perhaps taken for a path. */
export function hidePasswords(message: string): string {
  return message
    .replace(/(postgres(?:ql)?:[/\\]+[^:/\s]*):\S*@/gi, '$1:***@')
    .replace(/([?&]\w*password=)[^&\s'"]+/gi, '$1***');
}

function nameOf(pair: string): string {
  return [...new URLSearchParams(pair).keys()].join();
}
