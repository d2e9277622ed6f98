//! Which paths occur, how often, how hard each is to learn, and how many labels each should get.
