//! Picks the lanes of the cheapest way from a cell to any of some others.
//!
//! A [`Picker`] does that, unless its bounds say so little that a flood is quicker.

use bevy::math::IVec2;

use super::chart::Chart;
use super::picker::Picker;
use super::{LinkKey, Router};
use crate::map::Serial;
use crate::search::Spill;

pub type Place = (usize, IVec2);

/// Gives the cost of the finished path that takes no lane. It is called only if that could be the best.
pub type Rival<'a> = Option<&'a dyn Fn() -> f32>;

/// For a way that is wanted whatever it costs.
pub const ANY: (f32, Rival) = (f32::INFINITY, None);

#[derive(Default)]
pub struct Itinerary {
    pub lanes: Vec<usize>,
    pub end: Place,
    /// The least that a way with no lane can cost.
    pub on_foot: f32,
}

/// A flood that has taken over, and may go on in a later frame.
pub struct Flooding {
    /// What it is for.
    maps: Vec<(Serial, IVec2)>,
    start: IVec2,
    lanes: Vec<(LinkKey, bool)>,
    spill: Spill,
}

impl Router<'_> {
    /// The cheapest way from a free cell to any of some that it leads to, unless that costs at least `limit`, or as
    /// much as a rival.
    pub(super) fn itinerary(
        &self,
        chart: &Chart,
        start: IVec2,
        goals: &[Place],
        (limit, rival): (f32, Rival),
    ) -> Option<Itinerary> {
        let number = self.searches.map(|it| it.borrow_mut().next_itinerary());
        let mut flooding = self
            .searches
            .zip(number)
            .and_then(|(it, number)| it.borrow_mut().floodings[number].take());
        if flooding.is_none()
            && let Some(outcome) = Picker::new(self, chart, start, goals).pick(limit, rival)
        {
            return outcome;
        }
        let outcome = self.flood(chart, start, goals, limit, &mut flooding);
        if let Some((searches, number)) = self.searches.zip(number) {
            searches.borrow_mut().floodings[number] = flooding;
        }
        outcome
    }

    fn flood(
        &self,
        chart: &Chart,
        start: IVec2,
        goals: &[Place],
        limit: f32,
        flooding: &mut Option<Flooding>,
    ) -> Option<Itinerary> {
        let maps = self
            .planners
            .iter()
            .map(|it| (it.atlas.0.map.serial, it.caster.layout.scrolled));
        flooding.take_if(|it| it.start != start || !maps.clone().eq(it.maps.iter().copied()));
        let is_resumed = flooding.is_some();
        let Flooding { lanes, spill, .. } = flooding.get_or_insert_with(|| Flooding {
            maps: maps.collect(),
            start,
            lanes: chart
                .lanes
                .iter()
                .map(|it| (it.link.key, it.is_reversed))
                .collect(),
            spill: Spill::new(
                self.planners.len(),
                chart.leaps(true),
                &[(self.home, start)],
            ),
        });
        let sheets = self.sheets();
        let run = |allowance: u64| spill.run(&sheets, limit.into(), goals, allowance);
        if !self.planner().search_with(!is_resumed, run) {
            return None;
        }
        let itinerary = spill.nearest(&sheets, goals).and_then(|(end, _)| {
            let lanes = spill
                .leaps_to(&sheets, end)
                .into_iter()
                .map(|it| chart.lane(lanes[it].0, lanes[it].1));
            Some(Itinerary {
                lanes: lanes.collect::<Option<_>>()?,
                end,
                on_foot: 0.,
            })
        });
        if itinerary.is_none() && is_resumed {
            // A change of the maps or of the links has led it astray.
            *flooding = None;
            return self.flood(chart, start, goals, limit, flooding);
        }
        itinerary
    }
}
