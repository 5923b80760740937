// What the console calls each kind of list, by the name that pages report as `via`.
export const LISTS = {
  similar: "Related",
  tags: "By tags",
  readers: "Read together",
  blend: "Blend",
  feed: "Feed",
  trending: "Trending",
};
