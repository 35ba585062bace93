// Turns YouTube's Atom notifications into JSON. Hookhold has already parsed the XML: names have no namespace prefix,
// attributes start with @, and an element that repeats is a list.

// XML cannot tell a list of one from a single element.
const listOf = (value) => [value ?? []].flat();

export default ({ body }) => {
  const videos = listOf(body.feed.entry).map((entry) => ({
    id: entry.videoId,
    title: entry.title,
    url: listOf(entry.link).find((link) => link["@rel"] === "alternate")?.["@href"],
    publishedAt: entry.published,
  }));
  return videos.length > 0 ? { body: { videos } } : null;
};
