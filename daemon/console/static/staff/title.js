// The tab's title counts new reviews, so that they are noticed behind other windows.

let [screen, newReviews] = ["", 0];

export function setScreenTitle(title) {
  screen = title;
  update();
}

export function setNewReviews(count) {
  newReviews = count;
  update();
}

function update() {
  document.title = `${newReviews ? `(${newReviews}) ` : ""}${screen} · voxscreen`;
}
