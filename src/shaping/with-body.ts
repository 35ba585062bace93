import { headerPairs, type RequestView } from "../requests/request.ts";

/** The request with another body, which is not compressed. */
export function withBody(request: RequestView, body: Buffer, contentType: string | undefined): RequestView {
  const headers = headerPairs(request.headers).filter(([name]) => !/^content-(type|encoding)$/i.test(name));
  if (contentType !== undefined) headers.push(["content-type", contentType]);
  return request.with({ headers: headers.flat(), body });
}

/** The request's content type, corrected for its text being written again as UTF-8. */
export function asUtf8(request: RequestView): string | undefined {
  return request.header("content-type")?.replace(/(;\s*charset=)(?!"?utf-8\b)[^;]*/gi, "$1utf-8");
}
