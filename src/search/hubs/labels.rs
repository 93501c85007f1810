//! All the labels in one allocation. One each would stall the allocator when they are freed.

use std::ops::Index;

use crate::search::pace::Pace;

#[derive(Clone, Copy, Default)]
pub struct Signpost {
    pub cost: u32,
    /// The hub's rank.
    pub hub: u16,
    /// The next corner on the way there. At the hub it is the hub itself.
    pub next: u16,
}

#[derive(Clone, Copy, Default)]
struct Plot {
    start: u32,
    len: u16,
    room: u16,
}

/// Each corner's signposts, in the order of their hubs.
pub struct Labels {
    plots: Vec<Plot>,
    posts: Vec<Signpost>,
    /// How many of `posts` are in a label.
    in_use: usize,
}

impl Index<usize> for Labels {
    type Output = [Signpost];

    #[inline(always)]
    fn index(&self, corner: usize) -> &[Signpost] {
        let Plot { start, len, .. } = self.plots[corner];
        &self.posts[start as usize..][..len.into()]
    }
}

impl Labels {
    /// Empty labels, which can grow to so many signposts in all without being copied in one go.
    pub fn new(corners: usize, most: usize) -> Self {
        Self {
            plots: vec![Plot::default(); corners],
            posts: Vec::with_capacity(4 * most),
            in_use: 0,
        }
    }

    pub fn corners(&self) -> usize {
        self.plots.len()
    }

    pub fn signposts(&self) -> usize {
        self.in_use
    }

    pub fn add_corner(&mut self) {
        self.plots.push(Plot::default());
    }

    /// Adds a signpost, or replaces the one for its hub. A label that is full moves to the end.
    pub fn put(&mut self, corner: usize, post: Signpost) {
        let label = &self[corner];
        let place = match label.last().is_none_or(|last| last.hub < post.hub) {
            true => Err(label.len()),
            false => label.binary_search_by_key(&post.hub, |it| it.hub),
        };
        let plot = &mut self.plots[corner];
        if place.is_err() && plot.len == plot.room {
            let (old, start) = (plot.start as usize, self.posts.len());
            (plot.start, plot.room) = (start as u32, plot.len.saturating_add(plot.len / 2 + 12));
            if self.posts.capacity() < start + usize::from(plot.room) {
                self.posts.reserve_exact(start / 8 + usize::from(plot.room));
            }
            self.posts
                .extend_from_within(old..old + usize::from(plot.len));
            self.posts
                .resize(start + usize::from(plot.room), Signpost::default());
        }
        let label = &mut self.posts[plot.start as usize..];
        if let Err(place) = place {
            label.copy_within(place..plot.len.into(), place + 1);
            (plot.len, self.in_use) = (plot.len + 1, self.in_use + 1);
        }
        let (Ok(place) | Err(place)) = place;
        label[place] = post;
    }

    /// Whether labels that have moved have left more than half as much behind as is in use.
    pub fn is_wasteful(&self) -> bool {
        self.posts.len() > self.in_use + self.in_use / 2
    }

    /// Puts the labels end to end, each beside its neighbours'.
    pub async fn pack(&mut self, pace: &mut Pace) {
        let mut posts = Vec::with_capacity(self.in_use);
        for corner in 0..self.plots.len() {
            let (start, len) = (posts.len() as u32, self.plots[corner].len);
            posts.extend_from_slice(&self[corner]);
            self.plots[corner] = Plot {
                start,
                len,
                room: len,
            };
            pace.touch(size_of::<Signpost>() * (4 + usize::from(len)))
                .await;
        }
        pace.discard(std::mem::replace(&mut self.posts, posts))
            .await;
    }
}
