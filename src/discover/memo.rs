//! What a discovery keeps in the cache: the searches that gave no fold, and each fold's rule.

use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::batch::cache::{Cache, Key};
use crate::error::Error;

/// The cache, with the key of the flags and the rules.
pub(crate) struct Memo(pub(crate) Option<(Cache, Key)>);

impl Memo {
    /// `work` of each item, in parallel. `name` must tell all else that a result depends on.
    /// `store` gives what to keep of a result, if anything, and `restore` undoes that.
    pub(super) fn map<I: Sync, T: Send, S: Serialize + DeserializeOwned + Send>(
        &self,
        items: &[I],
        name: impl Fn(&I) -> String,
        work: impl Fn(&I) -> T + Sync,
        store: impl Fn(&T) -> Option<S>,
        restore: impl Fn(S) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let Some((cache, settings)) = &self.0 else {
            return Ok(items.into_par_iter().map(&work).collect());
        };
        let keys: Vec<Key> =
            items.iter().map(|it| settings.and("discover").and(name(it))).collect();
        let read = |&key: &Key| Ok(cache.get(key)?.and_then(|it| serde_json::from_slice(&it).ok()));
        let known: Vec<Option<S>> = keys.iter().map(read).collect::<Result<_, Error>>()?;
        let misses: Vec<usize> = (0..items.len()).filter(|&index| known[index].is_none()).collect();
        let finish = |(known, item): (Option<S>, &I)| known.map_or_else(|| work(item), &restore);
        let results: Vec<T> = known.into_par_iter().zip(items).map(finish).collect();
        let entry =
            |index: usize| Some((keys[index], serde_json::to_vec(&store(&results[index])?).ok()?));
        cache.put(misses.into_iter().filter_map(entry).collect())?;
        Ok(results)
    }
}
